//! Writes a WINDOW clause's definitions where they are used.

use super::refusal::{Translated, unsupported};
use crate::sql::query::tree::{Expr, Window};

/// Each use is a copy, so a short text can make a huge tree.
const MOST_COPIED: usize = 200_000;

/// The definitions of one WINDOW clause.
pub struct NamedWindows<'w> {
    definitions: &'w [(String, Window)],
    nodes: usize,
}

impl<'w> NamedWindows<'w> {
    pub fn new(definitions: &'w [(String, Window)]) -> Self {
        Self { definitions, nodes: 0 }
    }

    pub fn inline(&mut self, expr: &mut Expr) -> Translated<()> {
        if self.definitions.is_empty() {
            return Ok(());
        }
        expr.children_mut().into_iter().try_for_each(|child| self.inline(child))?;
        match expr {
            Expr::Call(call) => call.over.iter_mut().try_for_each(|over| self.inherit(over)),
            _ => Ok(()),
        }
    }

    /// A definition may build only on one before it.
    fn inherit(&mut self, window: &mut Window) -> Translated<()> {
        let mut earlier = self.definitions;
        while let Some(base) = &window.base
            && let Some(at) = earlier.iter().position(|(name, _)| base.eq_ignore_ascii_case(name))
        {
            let mut whole = earlier[at].1.clone();
            self.nodes += at + 1 + whole.keys_mut().map(|key| key.size()).sum::<usize>();
            if self.nodes > MOST_COPIED {
                return unsupported("a WINDOW clause that is used this much");
            }
            whole.partition.append(&mut window.partition);
            whole.order.append(&mut window.order);
            whole.frame = window.frame.take().or(whole.frame);
            (*window, earlier) = (whole, &earlier[..at]);
        }
        Ok(())
    }
}
