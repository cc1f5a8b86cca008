//! Text as files hold it.
