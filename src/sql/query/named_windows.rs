//! Writes a WINDOW clause's definitions where they are used.

use super::tree::{Expr, Window};

impl Expr {
    pub fn inline_windows(&mut self, windows: &[(String, Window)]) {
        if windows.is_empty() {
            return;
        }
        self.children_mut().into_iter().for_each(|child| child.inline_windows(windows));
        if let Self::Call(call) = self
            && let Some(over) = &mut call.over
        {
            over.inherit(windows);
        }
    }
}

impl Window {
    /// A definition may build only on one before it.
    fn inherit(&mut self, windows: &[(String, Window)]) {
        let is_base = |(name, _): &(String, Self)| {
            self.base.as_ref().is_some_and(|base| base.eq_ignore_ascii_case(name))
        };
        let Some(at) = windows.iter().position(is_base) else { return };
        let mut whole = windows[at].1.clone();
        whole.inherit(&windows[..at]);
        whole.partition.append(&mut self.partition);
        whole.order.append(&mut self.order);
        whole.frame = self.frame.take().or(whole.frame);
        *self = whole;
    }
}
