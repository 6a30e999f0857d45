//! Messages from client to client.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::lock;
use crate::mpd::client::Client;
use crate::mpd::idle::{ChannelMessage, MESSAGE, SUBSCRIPTION};
use crate::mpd::wire::{Answered, Code, expected};

const MAX_CHANNELS: usize = 16;
const MAX_NAME_BYTES: usize = 256;
/// A client with this many unread messages gets no more.
const MAX_MESSAGES: usize = 64;

fn channel_name(word: &str) -> Answered<&str> {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte));
    if !is_plain || word.is_empty() || word.len() > MAX_NAME_BYTES {
        return Err(expected("a channel's name", word));
    }
    Ok(word)
}

pub fn subscribe(client: &mut Client, words: &[String]) -> Answered {
    let name = channel_name(&words[0])?;
    let mut mail = lock(&client.mailbox.mail);
    if mail.channels.contains(name) {
        return Err(Code::Exists.ack("already subscribed"));
    }
    if mail.channels.len() == MAX_CHANNELS {
        return Err(Code::Exists.ack(format_args!("more than the limit of {MAX_CHANNELS} channels")));
    }
    mail.channels.insert(name.into());
    // Raising locks every client's mail, this one's too.
    drop(mail);
    client.hub.raise(SUBSCRIPTION);
    Ok(())
}

pub fn unsubscribe(client: &mut Client, words: &[String]) -> Answered {
    let was_subscribed = lock(&client.mailbox.mail).channels.remove(&words[0]);
    if !was_subscribed {
        return Err(Code::Missing.ack("not subscribed"));
    }
    client.hub.raise(SUBSCRIPTION);
    Ok(())
}

pub fn list(client: &mut Client, _: &[String]) -> Answered {
    let mut names = BTreeSet::new();
    for mailbox in client.hub.clients() {
        names.extend(lock(&mailbox.mail).channels.iter().cloned());
    }
    for name in names {
        client.out.pair("channel", name)?;
    }
    Ok(())
}

pub fn send(client: &mut Client, words: &[String]) -> Answered {
    let channel = channel_name(&words[0])?;
    let text = Arc::<str>::from(words[1].as_str());
    let mut is_delivered = false;
    for mailbox in client.hub.clients() {
        let mut mail = lock(&mailbox.mail);
        if mail.channels.contains(channel) && mail.messages.len() < MAX_MESSAGES {
            mail.messages.push(ChannelMessage { channel: channel.into(), text: text.clone() });
            drop(mail);
            mailbox.raise(MESSAGE);
            is_delivered = true;
        }
    }
    if !is_delivered {
        return Err(Code::Missing.ack("nobody is subscribed to this channel"));
    }
    Ok(())
}

pub fn read(client: &mut Client, _: &[String]) -> Answered {
    let messages = std::mem::take(&mut lock(&client.mailbox.mail).messages);
    for message in messages {
        client.out.pair("channel", message.channel)?;
        client.out.pair("message", message.text)?;
    }
    Ok(())
}
