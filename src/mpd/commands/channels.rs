//! Messages from client to client.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::lock;
use crate::mpd::client::Client;
use crate::mpd::idle::{MESSAGE, SUBSCRIPTION};
use crate::mpd::wire::{Answered, Code, expected};

const MOST_CHANNELS: usize = 16;
/// A client with this many unread gets no more.
const MOST_MESSAGES: usize = 64;

fn channel(name: &str) -> Answered<&str> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte));
    if is_plain && (1..=256).contains(&name.len()) {
        Ok(name)
    } else {
        Err(expected("a channel's name", name))
    }
}

pub fn subscribe(client: &mut Client, words: &[String]) -> Answered {
    let name = channel(&words[0])?;
    match &mut lock(&client.mailbox.mail).channels {
        channels if channels.contains(name) => return Err(Code::Exists.ack("already subscribed")),
        channels if channels.len() == MOST_CHANNELS => {
            return Err(Code::Exists.ack(format_args!("more than the limit of {MOST_CHANNELS} channels")));
        }
        channels => channels.insert(name.into()),
    };
    client.hub.raise(SUBSCRIPTION);
    Ok(())
}

pub fn unsubscribe(client: &mut Client, words: &[String]) -> Answered {
    let was_subscribed = lock(&client.mailbox.mail).channels.remove(&words[0]);
    was_subscribed.then(|| client.hub.raise(SUBSCRIPTION)).ok_or_else(|| Code::Missing.ack("not subscribed"))
}

pub fn list(client: &mut Client, _: &[String]) -> Answered {
    let all: BTreeSet<_> =
        client.hub.clients().iter().flat_map(|other| lock(&other.mail).channels.clone()).collect();
    all.into_iter().try_for_each(|name| client.out.pair("channel", name))
}

pub fn send(client: &mut Client, words: &[String]) -> Answered {
    let (name, text) = (channel(&words[0])?, Arc::<str>::from(&*words[1]));
    let mut readers = client.hub.clients();
    readers.retain(|reader| {
        let mail = &mut *lock(&reader.mail);
        let takes_it = mail.channels.contains(name) && mail.messages.len() < MOST_MESSAGES;
        mail.messages.extend(takes_it.then(|| (name.into(), text.clone())));
        takes_it
    });
    readers.iter().for_each(|reader| reader.raise(MESSAGE));
    if readers.is_empty() { Err(Code::Missing.ack("nobody is subscribed to this channel")) } else { Ok(()) }
}

pub fn read(client: &mut Client, _: &[String]) -> Answered {
    let messages = std::mem::take(&mut lock(&client.mailbox.mail).messages);
    messages
        .into_iter()
        .try_for_each(|(name, text)| client.out.pair("channel", name).and(client.out.pair("message", text)))
}
