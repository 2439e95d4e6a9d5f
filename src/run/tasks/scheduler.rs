//! Runs tasks in parallel, and holds what they give until its last use.
//!
//! Tasks start strictly in the order of their list, with at most one for each thread at a time. So
//! none runs far ahead and fills the memory, and which errors are reported does not depend on timing.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};

use crate::base::diagnostic::Diagnostic;

pub(super) struct Task<Job, Edge> {
    pub job: Job,
    /// Each is given by an earlier task.
    pub needs: Vec<Edge>,
    /// Only the errors of the first round that has any are reported. The tasks of a round stand
    /// together, and one that others in it need does not fail.
    pub round: (usize, usize),
    /// Whether it runs on the caller's thread, which has a larger stack.
    pub is_inline: bool,
}

/// What a task needs, in the order of its edges.
pub(super) type TaskInputs<Edge, Product> = Vec<(Edge, Arc<Product>)>;
pub(super) type TaskOutputs<Edge, Product> = Result<Vec<(Edge, Product)>, Diagnostic>;

pub(super) struct Scheduler<'t, Job, Edge, Product> {
    tasks: &'t [Task<Job, Edge>],
    started: usize,
    products: BTreeMap<Edge, Arc<Product>>,
    uses_left: BTreeMap<Edge, usize>,
}

impl<'t, Job: Sync, Edge: Copy + Ord + Send, Product: Send + Sync>
    Scheduler<'t, Job, Edge, Product>
{
    /// The `goals` are held until they are taken.
    pub fn new(tasks: &'t [Task<Job, Edge>], goals: &[Edge]) -> Self {
        let mut uses_left = BTreeMap::new();
        for edge in tasks.iter().flat_map(|task| &task.needs).chain(goals) {
            *uses_left.entry(*edge).or_default() += 1;
        }
        Scheduler { tasks, started: 0, products: BTreeMap::new(), uses_left }
    }

    /// Runs the tasks before `end` that have not run yet. An error comes with its job.
    pub fn run(
        &mut self,
        end: usize,
        work: impl Fn(&Job, TaskInputs<Edge, Product>) -> TaskOutputs<Edge, Product> + Sync,
    ) -> Result<(), Vec<(&'t Job, Diagnostic)>> {
        let tasks = self.tasks;
        let mut errors = BTreeMap::<usize, Diagnostic>::new();
        let (sender, receiver) = mpsc::channel();
        let mut running = 0;
        // A thread of the pool must not wait for the others, since all of them might.
        let is_in_pool = rayon::current_thread_index().is_some();
        rayon::in_place_scope(|scope| {
            loop {
                let next = tasks[..end].get(self.started).filter(|task| {
                    running < rayon::current_num_threads()
                        && errors.keys().all(|failed| tasks[*failed].round == task.round)
                        && task.needs.iter().all(|edge| self.products.contains_key(edge))
                });
                let (position, given) = match next {
                    Some(task) if task.is_inline || is_in_pool => {
                        (self.started, work(&task.job, self.start(task)))
                    }
                    Some(Task { job, .. }) => {
                        let position = self.started;
                        let needed = self.start(&tasks[position]);
                        let sender = sender.clone();
                        let work = &work;
                        scope.spawn(move |_| {
                            let given = catch_unwind(AssertUnwindSafe(|| work(job, needed)));
                            _ = sender.send((position, given));
                        });
                        running += 1;
                        continue;
                    }
                    None if running == 0 => break,
                    None => {
                        let (position, given) = receiver.recv().expect("a sender is held here");
                        running -= 1;
                        (position, given.unwrap_or_else(|panic| resume_unwind(panic)))
                    }
                };
                match given {
                    Ok(products) => self.hold(products),
                    Err(error) => _ = errors.insert(position, error),
                }
            }
        });
        let Some(first) = errors.keys().next().map(|failed| tasks[*failed].round) else {
            assert_eq!(self.started, end, "a task needs what no earlier one gives");
            return Ok(());
        };
        errors.retain(|failed, _| tasks[*failed].round == first);
        Err(errors.into_iter().map(|(failed, error)| (&tasks[failed].job, error)).collect())
    }

    /// A product goes with its last user, and so is dropped when that is done.
    fn start(&mut self, task: &Task<Job, Edge>) -> TaskInputs<Edge, Product> {
        self.started += 1;
        let needed = task.needs.iter().map(|edge| {
            let product = self.products[edge].clone();
            self.uses_left.entry(*edge).and_modify(|uses| *uses -= 1);
            if self.uses_left[edge] == 0 {
                self.products.remove(edge);
            }
            (*edge, product)
        });
        needed.collect()
    }

    fn hold(&mut self, products: Vec<(Edge, Product)>) {
        let used = products.into_iter().filter(|(edge, _)| self.uses_left.contains_key(edge));
        self.products.extend(used.map(|(edge, product)| (edge, Arc::new(product))));
    }

    /// A goal that has been given, and that no later task needs.
    pub fn take(&mut self, goal: Edge) -> Option<Product> {
        self.products.remove(&goal).and_then(Arc::into_inner)
    }
}
