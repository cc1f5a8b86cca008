//! Records that today have the same variants or fields as a live type.
//!
//! Each is a type of its own, so a file's names never follow the code's. Once the two part, the macro gives way to a
//! plain record and a migration.

/// Defines a record of plain values, and its conversions to and from the live type.
macro_rules! twin {
    (struct $record:ident = $live:ty { $($field:ident: $type:ty),* $(,)? }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $record { $(pub $field: $type),* }

        impl From<$live> for $record {
            fn from(live: $live) -> Self {
                Self { $($field: live.$field),* }
            }
        }

        impl From<$record> for $live {
            fn from(record: $record) -> Self {
                Self { $($field: record.$field),* }
            }
        }
    };
    (enum $record:ident = $live:ty {
        $($variant:ident $(($value:ident: $inner:ty))? $({ $($field:ident: $type:ty),* })?),* $(,)?
    }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $record { $($variant $(($inner))? $({ $($field: $type),* })?),* }

        impl From<$live> for $record {
            fn from(live: $live) -> Self {
                type Live = $live;
                match live {
                    $(Live::$variant $(($value))? $({ $($field),* })? =>
                        Self::$variant $(($value.into()))? $({ $($field: $field.into()),* })?),*
                }
            }
        }

        impl From<$record> for $live {
            fn from(record: $record) -> Self {
                match record {
                    $($record::$variant $(($value))? $({ $($field),* })? =>
                        Self::$variant $(($value.into()))? $({ $($field: $field.into()),* })?),*
                }
            }
        }
    };
}

pub(super) use twin;
