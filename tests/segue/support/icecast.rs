//! A real Icecast on loopback. Its source password is `s3cret`.

use std::net::{TcpListener, TcpStream};

use super::{Process, Sandbox, until};

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub fn start(sandbox: &Sandbox, port: u16) -> Process {
    start_with(sandbox, port, "", "")
}

/// The file `icecast.pem` holds its certificate and its key.
pub fn start_with_tls(sandbox: &Sandbox, port: u16) -> Process {
    let path = format!("<ssl-certificate>{}</ssl-certificate>", sandbox.path("icecast.pem").display());
    start_with(sandbox, port, "<ssl>1</ssl>", &path)
}

fn start_with(sandbox: &Sandbox, port: u16, of_socket: &str, paths: &str) -> Process {
    // As root it insists on becoming another user, who has to reach the certificate.
    let mut owner = "";
    if rustix::process::geteuid().is_root() {
        owner = "<changeowner><user>nobody</user><group>nogroup</group></changeowner>";
        sandbox.sh("chmod o+x .");
    }
    sandbox.write(
        "icecast.xml",
        format!(
            "<icecast><hostname>localhost</hostname><limits><sources>8</sources></limits>\
             <authentication><source-password>s3cret</source-password></authentication>\
             <listen-socket><port>{port}</port><bind-address>127.0.0.1</bind-address>{of_socket}</listen-socket>\
             <mount type=\"default\"><charset>UTF-8</charset></mount>\
             <paths><webroot>/nonexistent</webroot>{paths}</paths>\
             <logging><accesslog>-</accesslog><errorlog>-</errorlog></logging>\
             <security>{owner}</security></icecast>"
        ),
    );
    let server = sandbox.start("icecast2 -c icecast.xml 2>icecast.log");
    until("Icecast listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    server
}
