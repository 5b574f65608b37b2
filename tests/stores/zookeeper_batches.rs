//! ZooKeeper's batches and clock, where the path is new or an ACL refuses.

use std::io::{Read, Write};
use std::net::TcpStream;

use idgen::{Config, ErrorKind};

use crate::batches::{raise, read};
use crate::{Servers, deadline};

/// A figure of the server's `srvr` report.
fn reported(url: &str, figure: &str) -> String {
    let (mut server, mut report) = (TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap(), String::new());
    server.write_all(b"srvr").and_then(|()| server.read_to_string(&mut report)).unwrap();
    report.lines().find(|line| line.starts_with(figure)).unwrap().to_owned()
}

#[test]
fn batches_make_the_path_go_through_the_leader_and_keep_to_acls() {
    let (_servers, urls) = Servers::start(&["zookeeper"]);
    let open = |login: &str, path: &str| {
        let url = format!("{}{path}", urls[0].replace("//", &format!("//{login}")));
        url.parse::<Config>().unwrap().open_store().unwrap()
    };
    let (anyone, owner) = (open("", "/deep/down"), open("app:secret@", "/deep/down"));

    let nodes = reported(&urls[0], "Node count");
    assert!(owner.unix_ms(deadline()).unwrap().is_some());
    assert_eq!(read(&*anyone, &["open"]), [Ok(None)]);
    assert_eq!(reported(&urls[0], "Node count"), nodes);

    assert_eq!((raise(&*anyone, &[("open", 1)]), raise(&*owner, &[("private", 1)])), (vec![Ok(())], vec![Ok(())]));
    let raised = raise(&*anyone, &[("private", 5), ("open", 5)]);
    assert_eq!((raised[0].clone().unwrap_err().kind(), &raised[1]), (ErrorKind::Config, &Ok(())));

    // Only a request that a majority has agreed on gets a transaction's number.
    let last_transaction = reported(&urls[0], "Zxid");
    let marks = read(&*anyone, &["private", "open"]);
    assert_eq!((marks[0].clone().unwrap_err().kind(), &marks[1]), (ErrorKind::Config, &Ok(Some(5))));
    assert_ne!(reported(&urls[0], "Zxid"), last_transaction);

    raise(&*open("app:secret@", "/closed"), &[("a", 1)]);
    assert_eq!(open("", "/closed").unix_ms(deadline()), Ok(None));
}
