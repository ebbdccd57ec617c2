//! OpenEnv's WebSocket: one episode a connection, and one reply for each request.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::{Value as Json, json};
use tokio::time::timeout;

use super::messages::{self, Action, Answered, Refusal, Reset};
use super::{PATIENCE, Server};
use crate::jobs::environment::Episode;

/// How many requests are read ahead while one is being answered.
const READ_AHEAD: usize = 8;
/// A frame that is too large is still read and refused, up to this many times the limit. A larger one ends the connection.
const OVERSIZE: usize = 4;

#[derive(Default)]
struct Conversation {
    episode_id: Option<String>,
    episode: Option<Episode>,
}

pub async fn upgrade(State(server): State<Arc<Server>>, upgrade: WebSocketUpgrade) -> Response {
    let largest = server.settings.max_body_bytes.saturating_mul(OVERSIZE);
    upgrade.max_message_size(largest).max_frame_size(largest).on_upgrade(async move |mut socket| {
        let last_word = match server.sockets.clone().try_acquire_owned() {
            Ok(_place) => converse(&server, &mut socket).await.err(),
            Err(_) => Some(Refusal::with(
                StatusCode::TOO_MANY_REQUESTS,
                "too many connections are open (--max-connections)",
            )),
        };
        for message in last_word.map(frame_of).into_iter().chain([Message::Close(None)]) {
            let _ = timeout(PATIENCE, socket.send(message)).await;
        }
    })
}

fn frame_of(Refusal { message, code, .. }: Refusal) -> Message {
    Message::text(json!({"type": "error", "data": {"message": message, "code": code}}).to_string())
}

/// The next request, or `None` once the client has gone. Reading is also what answers pings.
async fn request(socket: &mut WebSocket) -> Answered<Option<Message>> {
    loop {
        match socket.recv().await.transpose().map_err(Refusal::invalid)? {
            Some(Message::Ping(_) | Message::Pong(_)) => {}
            Some(Message::Close(_)) => return Ok(None),
            other => return Ok(other),
        }
    }
}

/// Fails with what ends the connection.
async fn converse(server: &Arc<Server>, socket: &mut WebSocket) -> Answered<()> {
    let (mut conversation, mut waiting) = (Conversation::default(), VecDeque::new());
    let expired =
        |_| Refusal::with(StatusCode::REQUEST_TIMEOUT, "the episode has expired (--episode-timeout)");
    loop {
        let next = match waiting.pop_front() {
            Some(next) => next,
            None => timeout(server.settings.episode_lifetime, request(socket)).await.map_err(expired)??,
        };
        let Some(next) = next else { return Ok(()) };
        let mut answering = std::pin::pin!(conversation.answer(server, next));
        let answer = loop {
            let may_read = waiting.len() < READ_AHEAD && !matches!(waiting.back(), Some(None));
            tokio::select! {
                biased;
                answer = &mut answering => break answer,
                early = request(socket), if may_read => waiting.push_back(early?),
            }
        };
        let Some(answer) = answer.transpose() else { return Ok(()) };
        let frame = answer.map_or_else(frame_of, |reply| Message::text(reply.to_string()));
        if !matches!(timeout(PATIENCE, socket.send(frame)).await, Ok(Ok(()))) {
            return Ok(());
        }
    }
}

impl Conversation {
    /// `None` for `close`.
    async fn answer(&mut self, server: &Arc<Server>, message: Message) -> Answered<Option<Json>> {
        let (bytes, limit) = (message.into_data(), server.settings.max_body_bytes);
        if bytes.len() > limit {
            return Err(Refusal::invalid(format!(
                "the frame passes the limit of {limit} bytes (--max-body-bytes)"
            )));
        }
        let mut fields = messages::object(&bytes)?;
        let data = fields.shift_remove("data").filter(|data| !data.is_null()).unwrap_or_else(|| json!({}));
        let reply = match fields.get("type").and_then(Json::as_str) {
            Some("reset") => {
                let reset: Reset = messages::read(data)?;
                let id =
                    reset.episode_id.clone().unwrap_or_else(|| format!("{:032x}", rand::random::<u128>()));
                let opening = self.episode.insert(reset.start(server).await?).opening.clone();
                self.episode_id = Some(id);
                opening
            }
            Some("step") => messages::read::<Action>(data)?.take(server, self.episode.as_mut()).await?,
            Some("state") => {
                let state = messages::State::of(self.episode_id.clone(), self.episode.as_ref());
                return Ok(Some(json!({"type": "state", "data": state})));
            }
            Some("close") => return Ok(None),
            _ => {
                return Err(Refusal {
                    code: "UNKNOWN_TYPE",
                    ..Refusal::invalid("type must be reset, step, state or close")
                });
            }
        };
        Ok(Some(json!({"type": "observation", "data": reply})))
    }
}
