//! The binary operators.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

impl Operator {
    /// The operator that `text` starts with, and its length.
    pub fn read(text: &[u8]) -> Option<(Self, usize)> {
        Some(match text {
            [b'|', b'|', ..] => (Self::Or, 2),
            [b'&', b'&', ..] => (Self::And, 2),
            [b'=', b'=', ..] => (Self::Equal, 2),
            [b'!', b'=', ..] => (Self::Unequal, 2),
            [b'<', b'=', ..] => (Self::AtMost, 2),
            [b'>', b'=', ..] => (Self::AtLeast, 2),
            [b'<', b'<', ..] => (Self::ShiftLeft, 2),
            [b'>', b'>', ..] => (Self::ShiftRight, 2),
            [b'*', b'*', ..] => (Self::Power, 2),
            [b'|', ..] => (Self::BitOr, 1),
            [b'^', ..] => (Self::BitXor, 1),
            [b'&', ..] => (Self::BitAnd, 1),
            [b'<', ..] => (Self::Less, 1),
            [b'>', ..] => (Self::Greater, 1),
            [b'+', ..] => (Self::Add, 1),
            [b'-', ..] => (Self::Subtract, 1),
            [b'*', ..] => (Self::Multiply, 1),
            [b'/', ..] => (Self::Divide, 1),
            [b'%', ..] => (Self::Remainder, 1),
            _ => return None,
        })
    }

    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 0,
            Self::And => 1,
            Self::BitOr => 2,
            Self::BitXor => 3,
            Self::BitAnd => 4,
            Self::Equal | Self::Unequal => 5,
            Self::Less | Self::AtMost | Self::Greater | Self::AtLeast => 6,
            Self::ShiftLeft | Self::ShiftRight => 7,
            Self::Add | Self::Subtract => 8,
            Self::Multiply | Self::Divide | Self::Remainder => 9,
            Self::Power => 10,
        }
    }

    /// Whether an `=` after it makes an assignment.
    pub fn can_assign(self) -> bool {
        matches!(self.precedence(), 2..=4 | 7..=9)
    }

    /// The caller rules out a zero divisor and a negative exponent.
    pub fn apply(self, left: i64, right: i64) -> i64 {
        match self {
            Self::Or => (left != 0 || right != 0).into(),
            Self::And => (left != 0 && right != 0).into(),
            Self::BitOr => left | right,
            Self::BitXor => left ^ right,
            Self::BitAnd => left & right,
            Self::Equal => (left == right).into(),
            Self::Unequal => (left != right).into(),
            Self::Less => (left < right).into(),
            Self::AtMost => (left <= right).into(),
            Self::Greater => (left > right).into(),
            Self::AtLeast => (left >= right).into(),
            Self::ShiftLeft => left.wrapping_shl(right as u32),
            Self::ShiftRight => left.wrapping_shr(right as u32),
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.wrapping_div(right),
            Self::Remainder => left.wrapping_rem(right),
            Self::Power => (0..i64::BITS).rev().fold(1, |power: i64, bit| {
                power.wrapping_mul(power).wrapping_mul(if right >> bit & 1 == 1 { left } else { 1 })
            }),
        }
    }
}
