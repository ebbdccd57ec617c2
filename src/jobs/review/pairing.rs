//! Which of the old queries each new one comes from.

use std::collections::HashSet;

use itertools::Itertools;

use super::queries::Query;

/// The share of their pairs of words that two queries have in common, from which one counts as the other renamed.
/// Git asks for half of a file's lines, but unrelated queries on one table often share that much.
const ALIKE: f64 = 0.7;

#[derive(Default)]
pub struct Pairing {
    /// The old and the new query. Those with the same words are left out.
    pub changed: Vec<[Query; 2]>,
    pub removed: Vec<Query>,
    pub added: Vec<Query>,
}

fn likeness(old: &Query, new: &Query) -> f64 {
    let [old, new] = [old, new].map(|own| own.words.windows(2).collect::<HashSet<_>>());
    2.0 * old.intersection(&new).count() as f64 / (old.len() + new.len()).max(1) as f64
}

impl Pairing {
    /// `files` has the old and the new queries of each changed file.
    pub fn of(files: Vec<[Vec<Query>; 2]>) -> Self {
        let same = |old: &Query, new: &Query| (old.name == new.name && old.words == new.words).then_some(1.0);
        let mut files = files
            .into_iter()
            .map(|[removed, added]| Self { removed, added, changed: Vec::new() })
            .collect_vec();
        files.iter_mut().for_each(|own| own.pair(same));
        // One that has moved as it is must not be taken for the old form of whatever came in its place.
        let text = |own: &Query| (own.name.clone(), own.words.clone());
        let gone: HashSet<_> = files.iter().flat_map(|own| &own.removed).map(text).collect();
        let moved: HashSet<_> =
            files.iter().flat_map(|own| &own.added).map(text).filter(|own| gone.contains(own)).collect();
        let has_stayed = |own: &Query| !moved.contains(&text(own));
        let mut whole = Self::default();
        for mut own in files {
            own.pair(|old, new| {
                (old.name == new.name && has_stayed(old) && has_stayed(new)).then(|| likeness(old, new))
            });
            whole.changed.append(&mut own.changed);
            whole.removed.append(&mut own.removed);
            whole.added.append(&mut own.added);
        }
        whole.pair(same);
        // What is left may have moved to another file, or have a new name.
        let is_namesake = |old: &Query, new: &Query| {
            old.name == new.name && (old.name.is_some() || old.file.file_name() == new.file.file_name())
        };
        whole.pair(|old, new| is_namesake(old, new).then(|| likeness(old, new)));
        whole.pair(|old, new| Some(likeness(old, new)).filter(|&own| own >= ALIKE));
        whole
    }

    /// Pairs those that have a score, the best first.
    fn pair(&mut self, score: impl Fn(&Query, &Query) -> Option<f64>) {
        let all = self.removed.iter().enumerate().cartesian_product(self.added.iter().enumerate());
        let scored = all.filter_map(|((from, old), (to, new))| Some((score(old, new)?, from, to)));
        let best_first = scored.sorted_by(|a, b| b.0.total_cmp(&a.0));
        let [mut olds, mut news] =
            [&mut self.removed, &mut self.added].map(|own| own.drain(..).map(Some).collect_vec());
        for (_, from, to) in best_first {
            if olds[from].is_some()
                && let Some(new) = news[to].take()
                && let Some(old) = olds[from].take()
                && old.words != new.words
            {
                self.changed.push([old, new]);
            }
        }
        [self.removed, self.added] = [olds, news].map(|own| own.into_iter().flatten().collect());
    }
}
