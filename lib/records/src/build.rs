//! Building the SDK's types from daybook's other crates.

/// A struct literal for a `#[non_exhaustive]` type. The fields that it leaves out have their defaults.
///
/// The SDK's types are non-exhaustive so that a release can add a field. That forbids literals
/// outside this crate, and constructors would become part of the SDK.
#[macro_export]
macro_rules! build {
    ($type:ident { $($field:ident $(: $value:expr)?),+ $(,)? }) => {
        $crate::build!($type { $($field $(: $value)?,)+ ..$type::default() })
    };
    ($type:ident { $($field:ident $(: $value:expr)?,)+ ..$rest:expr }) => {{
        let values = ($($crate::build!(@value $field $(: $value)?),)+);
        let mut record: $type = $rest;
        ($(record.$field,)+) = values;
        record
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident: $value:expr) => { $value };
}
