//! Text as a path, taken apart and put together by its spelling alone.

use super::Text;

impl Text {
    /// The path of `name` inside this directory.
    pub fn child(&self, name: impl Into<Self>) -> Self {
        let mut path = self.clone();
        if !path.is_empty() && !path.ends_with("/") {
            path.push_bytes("/");
        }
        path.push_text(&name.into());
        path
    }

    /// The path without trailing slashes. The root stays.
    pub fn without_end_slashes(&self) -> Self {
        let last = self.outline().iter().rposition(|&byte| byte != b'/');
        self.slice(0..last.map_or(self.len().min(1), |at| at + 1))
    }

    /// What `basename` prints.
    pub fn basename(&self) -> Self {
        if self.known().is_some_and(|name| !name.contains(&b'/')) {
            return self.clone();
        }
        let path = self.without_end_slashes();
        let slash =
            path.outline().iter().rposition(|&byte| byte == b'/').filter(|_| path.len() > 1);
        let name = path.slice(slash.map_or(0, |at| at + 1)..path.len());
        if name.is_tame() { name } else { Self::any() }
    }

    /// What `dirname` prints.
    pub fn dirname(&self) -> Self {
        let path = self.without_end_slashes();
        if !path.basename().is_tame() {
            return Self::any();
        }
        match path.outline().iter().rposition(|&byte| byte == b'/') {
            Some(at) => path.slice(0..at + 1).without_end_slashes(),
            None => ".".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::value::{Hole, Text};

    #[test]
    fn basename_and_dirname_agree_with_the_programs() {
        let cases = [
            ("a/b.txt", "b.txt", "a"),
            ("a//b//", "b", "a"),
            ("/a", "a", "/"),
            ("a", "a", "."),
            ("/", "/", "/"),
            ("", "", "."),
        ];
        for (path, name, parent) in cases {
            let path = Text::from(path);
            assert_eq!((path.basename(), path.dirname()), (name.into(), parent.into()));
        }
    }

    #[test]
    fn a_wild_hole_may_hide_a_slash() {
        assert_eq!(Text::from("a/").plus(Hole::Any).dirname(), Text::any());
        assert_eq!(Text::from("a/").plus(Hole::Name).dirname(), "a".into());
        assert_eq!(Text::any().plus("/b").basename(), "b".into());
    }
}
