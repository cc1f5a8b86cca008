//! Periodograms.

use realfft::RealFftPlanner;
use std::cell::RefCell;

thread_local! {
    /// A plan takes longer to make than to run.
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

/// The power at evenly spaced frequencies from 0 to half a cycle a row, of values that are padded with
/// zeros to at least `len`.
pub fn periodogram(values: &[f64], len: usize) -> Vec<f64> {
    let len = len.next_power_of_two().max(2);
    let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(len));
    let (mut padded, mut spectrum) = (transform.make_input_vec(), transform.make_output_vec());
    padded[..values.len()].copy_from_slice(values);
    transform.process(&mut padded, &mut spectrum).expect("the plan made both buffers");
    spectrum.iter().map(|amplitude| amplitude.norm_sqr()).collect()
}
