//! Accepts clients, keeps them within limits, and lets them finish when the server is told to stop.

use std::cell::Cell;
use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use hyper::StatusCode;
use hyper::header::CONNECTION;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use idgen::Level;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::answer::{Answer, Failure, as_the_last};
use super::{Server, routes};
use crate::Outcome;

/// Of the request line and the headers together.
const LONGEST_HEAD: usize = 16 * 1024;
const TIME_FOR_THE_FIRST_REQUEST: Duration = Duration::from_secs(5);
const TIME_FOR_THE_LAST_ANSWER: Duration = Duration::from_secs(3);
/// To take an answer and send the next request. Proxies keep an idle connection for 60 seconds, and should close it first.
const TIME_BETWEEN_REQUESTS: Duration = Duration::from_secs(75);
/// Beyond the limit, this many clients at a time are told why they are refused. Any more are only disconnected.
const MOST_BEING_REFUSED: usize = 64;
/// What a request gets at the end, besides the `timeout` for which its draw may wait.
const TIME_TO_FINISH: Duration = Duration::from_secs(1);

pub async fn serve_until_stopped(server: &Rc<Server>, listener: TcpListener, most: usize) -> Outcome {
    let (mut stop, (stopping, _)) = (pin!(told_to_stop()?), watch::channel(()));
    let (log, mut trouble) = (&server.log, None);
    log.say(Level::Info, format_args!("listening on http://{}", listener.local_addr()?));
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        let connected = server.traffic.connections.get();
        let news = match &accepted {
            Err(error) => Some(format!("cannot accept connections: {error}")),
            Ok(_) if connected >= most => {
                Some(format!("refusing connections: {most} are open; raise --max-connections"))
            }
            // Not at once, or a server at its limit would say so with every client.
            Ok(_) => trouble.clone().filter(|_| connected > most / 2),
        };
        match &news {
            _ if news == trouble => {}
            Some(news) => log.say(Level::Warning, news),
            None => log.say(Level::Info, "accepting connections again"),
        }
        trouble = news;
        match accepted {
            Ok((stream, _)) if connected < most + MOST_BEING_REFUSED => {
                let client = Client::new(server.clone(), connected >= most);
                tokio::task::spawn_local(client.serve(stream, stopping.subscribe()));
            }
            Ok(_) => {}
            // With no file descriptor left, the next try would fail at once too.
            Err(_) => sleep(Duration::from_millis(20)).await,
        }
    }
    drop(listener);
    log.say(Level::Info, format_args!("stopping; {} connections may finish", server.traffic.connections.get()));
    stopping.send_replace(());
    let _ = timeout(server.settings.timeout + TIME_TO_FINISH, stopping.closed()).await;
    log.say(Level::Info, "stopped");
    Ok(())
}

#[cfg(unix)]
fn told_to_stop() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn told_to_stop() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}

/// It counts among the server's connections for as long as it lives.
struct Client {
    server: Rc<Server>,
    is_one_too_many: bool,
    /// When it is cut off. One time covers a slow request, a slow reader and an idle client alike.
    deadline: Cell<Instant>,
}

impl Client {
    fn new(server: Rc<Server>, is_one_too_many: bool) -> Self {
        server.traffic.connections.update(|count| count + 1);
        Self { server, is_one_too_many, deadline: Cell::new(Instant::now() + TIME_FOR_THE_FIRST_REQUEST) }
    }

    async fn serve(self, stream: TcpStream, mut stopping: watch::Receiver<()>) {
        let _ = stream.set_nodelay(true);
        let mut http = http1::Builder::new();
        // With `half_close`, a client that hangs up keeps its place until its draw has ended. So the limit on
        // connections is also one on the draws that wait.
        http.max_buf_size(LONGEST_HEAD).header_read_timeout(None).half_close(true);
        let mut connection =
            pin!(http.serve_connection(TokioIo::new(stream), service_fn(|request| self.answer(request))));
        let mut overdue = pin!(async {
            while self.deadline.get() > Instant::now() {
                // The deadline may be moved nearer meanwhile.
                sleep_until(self.deadline.get().min(Instant::now() + Duration::from_secs(1))).await;
            }
        });
        tokio::select! {
            biased;
            _ = &mut connection => return,
            () = &mut overdue => return,
            _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
        }
        let _ = connection.await;
    }

    async fn answer(&self, request: hyper::Request<hyper::body::Incoming>) -> Result<Answer, Infallible> {
        // A batch may wait for room, and then for its store.
        self.deadline.set(Instant::now() + 2 * self.server.settings.timeout + TIME_BETWEEN_REQUESTS);
        // A server that is full must not be restarted for it, and its metrics matter most just then.
        let mut answer = if self.is_one_too_many && !["/livez", "/metrics"].contains(&request.uri().path()) {
            let (cause, fix) = ("the server has too many connections", "try again, or raise --max-connections");
            Failure::new(StatusCode::SERVICE_UNAVAILABLE, "LIMIT", cause, fix).into_answer()
        } else {
            routes::answer(&self.server, request).await
        };
        if self.is_one_too_many || answer.headers().contains_key(CONNECTION) {
            answer = as_the_last(answer);
            self.deadline.set(Instant::now() + TIME_FOR_THE_LAST_ANSWER);
        }
        self.server.traffic.count(answer.status());
        Ok(answer)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.traffic.connections.update(|count| count - 1);
    }
}
