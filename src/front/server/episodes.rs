//! The episodes of HTTP clients, by their ids. A WebSocket keeps its own.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::StatusCode;

use super::Settings;
use super::messages::{Answered, Refusal};
use crate::jobs::environment::Episode;

/// Its steps take turns.
pub type Shared = Arc<tokio::sync::Mutex<Episode>>;

type Table = HashMap<String, (Shared, Instant)>;

pub struct Episodes {
    table: Mutex<Table>,
    capacity: usize,
    lifetime: Duration,
}

impl Episodes {
    pub fn new(settings: &Settings) -> Self {
        Self { table: Mutex::default(), capacity: settings.max_episodes, lifetime: settings.episode_lifetime }
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, id: &str) -> Option<Shared> {
        let mut table = self.table();
        let (episode, used) = table.get_mut(id).filter(|(_, used)| used.elapsed() < self.lifetime)?;
        *used = Instant::now();
        Some(episode.clone())
    }

    /// Episodes that have expired or are over make room.
    pub fn insert(&self, id: String, episode: Episode) -> Answered<()> {
        let mut table = self.table();
        if table.len() >= self.capacity && !table.contains_key(&id) {
            let is_over = |episode: &Shared| episode.try_lock().is_ok_and(|episode| episode.is_done);
            table.retain(|_, (episode, used)| used.elapsed() < self.lifetime && !is_over(episode));
            if table.len() >= self.capacity {
                let message =
                    format!("{} episodes are open, which is the limit (--max-episodes)", table.len());
                return Err(Refusal::with(StatusCode::TOO_MANY_REQUESTS, message));
            }
        }
        table.insert(id, (Arc::new(episode.into()), Instant::now()));
        Ok(())
    }
}
