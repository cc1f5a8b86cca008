//! Options that users choose by name.

/// Declares an enum whose variants have names, with `ALL`, `NAMES`, `name` and a `parse` that lists them.
macro_rules! named {
    ($(#[$meta:meta])* $kind:ident, $what:literal { $($(#[$doc:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $kind {
            $($(#[$doc])* $variant,)+
        }

        impl $kind {
            pub const ALL: &[Self] = &[$(Self::$variant,)+];
            pub const NAMES: &[&str] = &[$($name,)+];

            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }

            pub fn parse(name: &str) -> $crate::Result<Self> {
                Self::ALL.iter().copied().find(|known| known.name() == name).ok_or_else(|| {
                    let names = Self::NAMES.join(", ");
                    $crate::Error::Option(format!("unknown {} '{name:.60}': choose from {names}", $what))
                })
            }
        }
    };
}

pub(crate) use named;
