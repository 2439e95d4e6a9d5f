//! Times the adjusted model of `logistic.study` alone, on the `people.csv` of the current folder.

use std::error::Error;
use std::time::Instant;

use studyc::stats::model::logistic::Logistic;
use studyc::stats::model::{DesignMatrix, Glm, fit};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The columns are an id, a time, the outcome and then the covariates.
const OUTCOME: usize = 2;

fn main() -> Result<(), Box<dyn Error>> {
    let mut reader = csv::Reader::from_path("people.csv")?;
    let mut columns = vec![Vec::new(); reader.headers()?.len()];
    for record in reader.records() {
        for (column, cell) in columns.iter_mut().zip(&record?) {
            column.push(cell.parse::<f64>()?);
        }
    }
    let outcome = Vec::from_iter(columns[OUTCOME].iter().map(|event| *event == 1.0));
    let covariates = Vec::from_iter(columns[OUTCOME + 1..].iter().map(Vec::as_slice));

    let start = Instant::now();
    let design = DesignMatrix::dense(outcome.len(), &covariates);
    let fitted = fit(&Glm::new(Logistic, &outcome, None, None), &design);
    let seconds = start.elapsed().as_secs_f64();
    let fitted = fitted.map_err(|error| format!("{error:?}"))?;
    let answer = Vec::from_iter(fitted.coefficients().flatten().map(|slope| slope.value));
    println!("{}", serde_json::json!({ "seconds": seconds, "answer": answer }));
    Ok(())
}
