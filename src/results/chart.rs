//! What each kind of figure shows, as data. `report` lays them out.

use super::{CellId, Phrase, Scale};
use crate::base::day::Step;

#[derive(Debug)]
pub enum Chart {
    Flow(Vec<FlowStep>),
    ArmFlow(ArmFlow),
    Intervals(Intervals),
    EffectCurve(EffectCurve),
    Network(Network),
    /// The edges of a graph as a table.
    Matrix(Network),
    /// With the position of the node in focus.
    Trajectory(Network, usize),
    Ring(Ring),
    Sankey(Sankey),
    Histograms(Histograms),
    Curves(Curves),
    Lines(Lines),
    /// A Love plot.
    Balance(Vec<BalanceRow>),
    BalanceScatter(Vec<BalancePoint>),
    Overlap(Overlap),
    Timeline(Vec<Bar>),
    /// Each branch comes before those under it.
    Tree(Vec<Branch>),
    Roc(Roc),
    Funnel(Funnel),
    Calibration(CalibrationPlot),
    Bars(GroupedBars),
    Volcano(Vec<VolcanoPoint>),
    Trend(TrendPanels),
    Onset(Vec<OnsetSeries>),
}

impl Chart {
    /// A forest plot of one series.
    pub fn forest_plot(axis: &str, scale: Scale, series: &str, rows: Vec<IntervalRow>) -> Chart {
        Chart::Intervals(Intervals::new(axis, scale, vec![series.into()], rows))
    }

    pub fn cells(&self) -> Vec<CellId> {
        let mut cells = Vec::new();
        match self {
            Chart::Flow(steps) => cells.extend(steps.iter().flat_map(FlowStep::cells)),
            Chart::ArmFlow(flow) => {
                let steps = flow.trunk.iter().chain(flow.arms.iter().flatten()).chain(&flow.joined);
                cells.extend(steps.flat_map(FlowStep::cells));
            }
            Chart::Intervals(chart) => {
                cells.extend(chart.rows.iter().flat_map(|row| row.marks.concat()));
                cells
                    .extend(chart.rows.iter().flat_map(|row| &row.details).flat_map(Phrase::cells));
            }
            Chart::EffectCurve(chart) => {
                cells.extend(chart.points.iter().flat_map(|(_, interval)| interval))
            }
            Chart::Network(network) | Chart::Matrix(network) | Chart::Trajectory(network, _) => {
                cells.extend(network.nodes.iter().map(|(_, size)| size));
                cells.extend(network.edges.iter().map(|(.., weight)| weight));
            }
            Chart::Ring(ring) => {
                cells.extend(ring.edges.iter().filter_map(|(.., support)| *support))
            }
            Chart::Sankey(chart) => {
                cells.extend(chart.lanes.iter().flat_map(|(_, sizes)| sizes));
                cells.extend(chart.flows.iter().map(|flow| flow.size));
            }
            Chart::Histograms(chart) => {
                cells.extend(chart.panels.iter().flat_map(|(_, series)| series.concat()))
            }
            Chart::Curves(chart) => {
                for series in &chart.series {
                    cells.extend(series.points.iter().flat_map(|(_, risk)| risk));
                    cells.extend(&series.at_risk);
                }
            }
            Chart::Lines(chart) => {
                cells.extend(chart.series.iter().flat_map(|(_, line)| line).flatten().flatten());
                let models = chart.interruption.iter();
                let lines =
                    models.flat_map(|model| model.fitted.iter().chain(&model.counterfactual));
                cells.extend(lines.flatten().flatten().flatten())
            }
            Chart::Balance(rows) => {
                cells.extend(rows.iter().flat_map(|row| [row.before, row.after]))
            }
            Chart::BalanceScatter(points) => {
                cells.extend(points.iter().flat_map(|point| point.smds))
            }
            Chart::Overlap(chart) => cells.extend(chart.series.iter().flat_map(|(_, bins)| bins)),
            Chart::Calibration(plot) => {
                let points = plot.controls.iter().chain(&plot.outcomes);
                cells.extend(points.flat_map(|point| [point.ratio, point.error]).chain(plot.null))
            }
            Chart::Bars(chart) => cells.extend(chart.series.iter().flat_map(|(_, counts)| counts)),
            Chart::Volcano(points) => cells.extend(
                points.iter().flat_map(|point| point.ratio.into_iter().chain([point.log10_q])),
            ),
            Chart::Trend(chart) => {
                cells.extend(chart.panels.iter().flat_map(|(_, line)| line).flatten())
            }
            Chart::Onset(all) => {
                for series in all {
                    cells.extend(
                        series.points.iter().map(|(_, percent)| percent).chain(&series.weibull),
                    );
                }
            }
            Chart::Timeline(_) => {}
            Chart::Tree(branches) => cells.extend(branches.iter().flat_map(|branch| branch.cells)),
            Chart::Roc(chart) => {
                for curve in &chart.curves {
                    cells.extend(curve.points.iter().chain(&curve.marked).flatten());
                    cells.extend(curve.area);
                }
            }
            Chart::Funnel(chart) => cells
                .extend(chart.points.iter().flat_map(|(_, point)| point).chain([&chart.overall])),
        }
        cells
    }
}

/// A box of a flow chart, with the box for those who left on the way to it. Each is a heading
/// and a line of counts.
#[derive(Debug)]
pub struct FlowStep {
    pub removed: Option<(String, Phrase)>,
    pub remaining: (String, Phrase),
}

impl FlowStep {
    fn cells(&self) -> impl Iterator<Item = CellId> {
        self.removed.iter().chain([&self.remaining]).flat_map(|(_, counts)| counts.cells())
    }
}

/// A flow chart that goes on after its cohort.
#[derive(Debug, Default)]
pub struct ArmFlow {
    pub trunk: Vec<FlowStep>,
    /// Side by side, each with as many steps.
    pub arms: Vec<Vec<FlowStep>>,
    /// Where the arms come together again.
    pub joined: Option<FlowStep>,
    pub reaches_analysis: bool,
}

/// A forest plot.
#[derive(Debug)]
pub struct Intervals {
    pub axis: String,
    pub scale: Scale,
    /// The last is the main one, whose numbers are printed.
    pub series: Vec<String>,
    /// The headings of any columns of text between the labels and the plot.
    pub details: Vec<String>,
    pub rows: Vec<IntervalRow>,
}

impl Intervals {
    pub fn new(axis: &str, scale: Scale, series: Vec<String>, rows: Vec<IntervalRow>) -> Self {
        Intervals { axis: axis.to_owned(), scale, series, details: Vec::new(), rows }
    }
}

#[derive(Debug)]
pub struct IntervalRow {
    pub label: String,
    /// An estimate with its bounds, for each series.
    pub marks: Vec<[CellId; 3]>,
    /// For the first of [`Intervals::details`].
    pub details: Vec<Phrase>,
    /// Whether it pools the rows above, and is drawn as a diamond.
    pub is_summary: bool,
}

impl IntervalRow {
    pub fn new(label: String, marks: Vec<[CellId; 3]>) -> Self {
        IntervalRow { label, marks, details: Vec::new(), is_summary: false }
    }
}

/// An effect along the values of a variable.
#[derive(Debug)]
pub struct EffectCurve {
    /// The titles of the two axes.
    pub variable: String,
    pub axis: String,
    pub scale: Scale,
    /// Rising values, each with the estimate and its bounds.
    pub points: Vec<(f64, [CellId; 3])>,
}

/// A directed graph, drawn with its nodes in this order.
#[derive(Debug, Clone)]
pub struct Network {
    /// Labels and sizes.
    pub nodes: Vec<(String, CellId)>,
    /// From, to and weight.
    pub edges: Vec<(usize, usize, CellId)>,
}

/// An undirected graph, drawn with its nodes in this order.
#[derive(Debug)]
pub struct Ring {
    /// Labels, each with its cluster.
    pub nodes: Vec<(String, Option<usize>)>,
    /// Their ends, and their support from 0 to 1.
    pub edges: Vec<(usize, usize, Option<CellId>)>,
    pub marked: Option<usize>,
}

#[derive(Debug)]
pub struct Sankey {
    pub steps: Vec<String>,
    /// Labels, each with its size at every step.
    pub lanes: Vec<(String, Vec<CellId>)>,
    pub flows: Vec<Flow>,
}

/// From one lane at the step before, to another at `step`.
#[derive(Debug)]
pub struct Flow {
    pub step: usize,
    pub from: usize,
    pub to: usize,
    pub size: CellId,
}

#[derive(Debug)]
pub struct Histograms {
    /// The titles of the horizontal and the vertical axis, which all panels share.
    pub axes: [&'static str; 2],
    /// What stands between each band and the next.
    pub cuts: Vec<String>,
    pub series: Vec<String>,
    /// Titles, each with every series' count or percentage in every band.
    pub panels: Vec<(String, Vec<Vec<CellId>>)>,
}

/// Risks over time, above the numbers at risk.
#[derive(Debug)]
pub struct Curves {
    pub axis: String,
    pub first_day: i32,
    pub last_day: i32,
    pub ticks: Vec<(i32, String)>,
    pub series: Vec<CurveSeries>,
    /// Otherwise it runs straight from point to point.
    pub is_stepped: bool,
}

#[derive(Debug)]
pub struct CurveSeries {
    pub label: String,
    /// Days, each with the risk and its bounds.
    pub points: Vec<(i32, [CellId; 3])>,
    /// One for each tick.
    pub at_risk: Vec<CellId>,
}

/// Rates over calendar periods.
#[derive(Debug)]
pub struct Lines {
    /// The titles of the two axes.
    pub axis: String,
    pub period: String,
    /// Their names, in order and without gaps.
    pub periods: Vec<String>,
    /// Positions among those, each with its label.
    pub ticks: Vec<(usize, String)>,
    pub series: Vec<(String, Vec<PeriodInterval>)>,
    /// With this the series are drawn as points, without their bounds.
    pub interruption: Option<Interruption>,
}

/// A model of rates that change on a date.
#[derive(Debug)]
pub struct Interruption {
    /// The position of the first period after the change.
    pub change: usize,
    /// These two have a line for each series.
    pub fitted: Vec<Vec<PeriodInterval>>,
    pub counterfactual: Vec<Vec<PeriodInterval>>,
}

/// A rate and its bounds, if the series has that period.
pub type PeriodInterval = Option<[CellId; 3]>;

impl Lines {
    pub const MOST_SERIES: usize = 8;
}

#[derive(Debug)]
pub struct BalanceRow {
    pub label: String,
    pub before: CellId,
    pub after: CellId,
}

/// Terms that have about the same absolute standardised differences.
#[derive(Debug)]
pub struct BalancePoint {
    /// Before and after.
    pub smds: [CellId; 2],
    pub terms: usize,
}

/// Two histograms of a score, back to back.
#[derive(Debug)]
pub struct Overlap {
    pub axis: &'static str,
    /// The bins are equal, and run from 0 to this.
    pub top: f64,
    pub series: [(String, Vec<CellId>); 2],
}

/// Days around index, both ends included. An absent end is open.
#[derive(Debug)]
pub struct Bar {
    pub label: String,
    pub kind: BarKind,
    pub from: Option<Step>,
    pub to: Option<Step>,
    /// If so, the days are those on which it is worked out anew, and not those that it reads.
    pub is_updated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BarKind {
    Inclusion,
    Exclusion,
    Covariate,
    Exposure,
    FollowUp,
    Outcome,
}

#[derive(Debug)]
pub struct Branch {
    pub depth: usize,
    pub label: String,
    /// Its size, its cases and their percentage.
    pub cells: [CellId; 3],
    pub is_leaf: bool,
}

#[derive(Debug)]
pub struct Roc {
    pub curves: Vec<RocCurve>,
    /// With this, the curves are of PPV.
    pub ppv_target: Option<f64>,
}

/// Each point is a sensitivity, and a specificity or a PPV.
#[derive(Debug)]
pub struct RocCurve {
    pub label: String,
    pub points: Vec<[CellId; 2]>,
    pub marked: Option<[CellId; 2]>,
    pub area: Option<CellId>,
}

/// Ratios against their errors.
#[derive(Debug)]
pub struct CalibrationPlot {
    pub axis: String,
    pub controls: Vec<EstimatePoint>,
    pub outcomes: Vec<EstimatePoint>,
    /// The mean and the standard deviation of the empirical null.
    pub null: [CellId; 2],
}

#[derive(Debug, Clone)]
pub struct EstimatePoint {
    pub label: String,
    pub ratio: CellId,
    /// The standard error of its logarithm.
    pub error: CellId,
}

/// In percent. The limits are around the target or, without one, the overall share.
#[derive(Debug)]
pub struct Funnel {
    pub target: Option<f64>,
    pub overall: CellId,
    /// What the sizes are.
    pub axis: &'static str,
    /// Labels, each with a size and a percentage.
    pub points: Vec<(String, [CellId; 2])>,
}

/// Counts side by side.
#[derive(Debug)]
pub struct GroupedBars {
    /// The titles of the two axes.
    pub axis: String,
    pub measure: String,
    pub labels: Vec<String>,
    /// Each with a count for each label.
    pub series: Vec<(String, Vec<CellId>)>,
}

#[derive(Debug)]
pub struct VolcanoPoint {
    pub label: String,
    /// The reporting odds ratio and its bounds.
    pub ratio: [CellId; 3],
    pub log10_q: CellId,
}

/// Information components over time, in a panel each.
#[derive(Debug)]
pub struct TrendPanels {
    /// The names of quarters, in order and without gaps.
    pub periods: Vec<String>,
    /// Titles, each with an estimate and its bounds for each period.
    pub panels: Vec<(String, Vec<[CellId; 3]>)>,
}

/// A distribution of times to onset.
#[derive(Debug)]
pub struct OnsetSeries {
    pub label: String,
    /// Days, each with the percentage whose onset is no later.
    pub points: Vec<(i32, CellId)>,
    /// The scale and the shape.
    pub weibull: [CellId; 2],
}

/// The least of 1, 2 and 5 times a power of ten that is no less, as the step of an axis.
pub fn round_step(least: f64) -> f64 {
    let power = libm::pow(10.0, libm::log10(least).floor());
    let steps = [1.0, 2.0, 5.0].map(|lead| lead * power);
    steps.into_iter().find(|step| *step >= least).unwrap_or(10.0 * power)
}
