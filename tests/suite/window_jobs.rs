//! The window's background jobs.

use std::sync::Arc;
use std::time::Duration;

use portalscope::same::Same;
use portalscope::ui::app::Job;

use crate::window::{Window, hall};

/// Asks, as a panel does on each frame, until the job has ended.
fn divide(window: &mut Window, job: &mut Job<u32, u32>, divisor: u32) {
    let work = move || 12u32.checked_div(divisor).unwrap_or_else(|| panic!("the divisor is {divisor}"));
    while !job.ask(&window.0.ctx, divisor, || work) {
        std::thread::sleep(Duration::from_millis(1));
    }
    window.0.run_steps(2);
}

#[test]
fn a_panic_costs_one_job_and_is_shown() {
    let draft = hall();
    let mut window = Window::open(Some(draft.save()), None);
    let mut job = Job::default();
    divide(&mut window, &mut job, 3);
    assert_eq!(job.answer, Some(4));

    divide(&mut window, &mut job, 0);
    assert_eq!(job.answer, None, "the answer to the earlier question is gone");
    assert_eq!(job.fault(), Some("the divisor is 0"));
    assert!(!job.is_running());
    window.wait_for("A fault in Portalscope stopped a background job: the divisor is 0");
    window.click("Dismiss");
    assert!(!window.shows("A fault in Portalscope"));

    divide(&mut window, &mut job, 4);
    assert_eq!(job.answer, Some(3));
    assert_eq!(job.fault(), None);
}

#[test]
fn a_cache_key_is_never_equal_to_that_of_a_later_value() {
    let value = Arc::new(7);
    let key = Same(value.clone());
    assert!(key == Same(value));
    // Had the first value been freed, the allocator would most likely give this one its address.
    assert!(key != Same(Arc::new(7)));
}
