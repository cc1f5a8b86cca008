//! Linear models: the kernels that the Zoo and ChronoEpilogi share.
