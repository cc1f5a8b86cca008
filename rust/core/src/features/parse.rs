//! Reads terms as `name.rs` prints them.

use super::name::{CALENDAR_COLUMNS, MONTHS, PERIOD_UNITS, WEEKDAYS};
use super::{Centred, Factor, Lag, Shape, Smooth, Term, Variable};
use crate::{Error, Result};
use std::str::FromStr;

/// A column that terms may name. One of numbers has no categories.
#[derive(Debug, Clone, PartialEq)]
pub struct NamedColumn {
    pub name: String,
    pub categories: Vec<String>,
}

/// Every column that a term names is a predictor: an index into `columns`.
#[derive(Debug, Default)]
pub struct TermParser {
    /// A name that is not among them yet is added.
    pub columns: Vec<NamedColumn>,
    /// How many of the columns were given, and so have their categories.
    given: usize,
    /// Where trends count from: the last row's position, and its hours since 1970.
    last_position: f64,
    last_hour: f64,
}

impl TermParser {
    pub fn new(columns: Vec<NamedColumn>, last_position: f64, last_hour: f64) -> Self {
        Self { given: columns.len(), columns, last_position, last_hour }
    }

    pub fn term(&mut self, text: &str) -> Result<Term> {
        if text == "Intercept" {
            return Ok(Term::Intercept);
        }
        if text.starts_with("Fourier(") {
            return Err(bad_term(text, "is a fitted sum of harmonics: ask for its Sin and Cos terms"));
        }
        if text.starts_with("Level(")
            || text.starts_with("Season(")
            || (text.starts_with("Trend(") && text.ends_with(", h)"))
        {
            return Err(bad_term(
                text,
                "is a fitted blend of filters: take its values from the model's explain()",
            ));
        }
        match text.split_once(" × ") {
            Some((left, right)) => Ok(Term::Product(Box::new([self.side(left)?, self.side(right)?]))),
            None => Ok(Term::Single(self.factor(text)?)),
        }
    }

    fn side(&mut self, text: &str) -> Result<Centred> {
        let inner = between(text, "(", ")").unwrap_or(text);
        let (factor, centre) = less_a_number(inner).unwrap_or((inner, 0.0));
        Ok(Centred { factor: self.factor(factor)?, centre, range: [f64::MIN, f64::MAX] })
    }

    fn factor(&mut self, text: &str) -> Result<Factor> {
        if let Some(hinge) = between(text, "max(0, ", ")") {
            if let Some((value, knot)) = less_a_number(hinge) {
                return Ok(self.signal(value)?.shaped(Shape::Above(knot)));
            }
            if let Some((knot, value)) = hinge.split_once(" - ") {
                return Ok(self.signal(value)?.shaped(Shape::Below(number(knot, text)?)));
            }
        }
        if let Some(period) = between(text, "Sin(", ")") {
            return wave(period, Shape::Sin, text);
        }
        if let Some(period) = between(text, "Cos(", ")") {
            return wave(period, Shape::Cos, text);
        }
        if let Some((steps, slope)) = text.split_once(" · ") {
            return Ok(self.signal(slope)?.shaped(carried(steps, text)?));
        }
        if let Some((value, level)) = text.split_once(" = ") {
            let factor = self.signal(value)?;
            return Ok(factor.shaped(Shape::Equals(self.level(factor.signal.source, level)?)));
        }
        if let Some((value, level)) = text.split_once(" ≤ ") {
            let factor = self.signal(value)?;
            return Ok(factor.shaped(Shape::AtMost(self.level(factor.signal.source, level)?)));
        }
        let since = |source, origin, unit| Factor::now(source).shaped(Shape::Since { origin, unit });
        match text {
            "Trend(day)" => Ok(since(Variable::Clock, self.last_hour, 24.0)),
            "Trend(step)" => Ok(since(Variable::Position, self.last_position, 1.0)),
            _ => self.signal(text),
        }
    }

    /// Such as `temp`, `temp(t-1)` or `SMA_temp(t-1, w=24)`.
    fn signal(&mut self, text: &str) -> Result<Factor> {
        if text == "Month" {
            return Ok(Factor::now(Variable::Month));
        }
        let call = text.strip_suffix(')').and_then(|call| call.rsplit_once("(t"));
        let is_time = |(_, rest): &(&str, &str)| rest.is_empty() || rest.starts_with(['+', '-', ',']);
        let Some((name, arguments)) = call.filter(is_time) else {
            return Ok(Factor::now(self.column(text)));
        };
        let Some((time, windows)) = arguments.split_once(", w=") else {
            let calendar = CALENDAR_COLUMNS.iter().find(|(_, known)| *known == name);
            let source = calendar.map_or_else(|| self.column(name), |(source, _)| *source);
            return Ok(Factor::new(source, Smooth::Raw, lag(arguments, text)?));
        };
        let (average, name) = name.split_once('_').unwrap_or((name, ""));
        let smooth = smooth(average, windows, text)?;
        let lag = match smooth {
            Smooth::Season { period, .. } => Lag::seasonal(period, -((period / 2) as i32)),
            _ => lag(time, text)?,
        };
        Ok(Factor::new(self.column(name), smooth, lag))
    }

    fn column(&mut self, name: &str) -> Variable {
        let index = self.columns.iter().position(|column| column.name == name).unwrap_or_else(|| {
            self.columns.push(NamedColumn { name: name.into(), categories: Vec::new() });
            self.columns.len() - 1
        });
        Variable::Predictor(index as u32)
    }

    /// The value that a category, a weekday or a month has in its column.
    fn level(&self, source: Variable, text: &str) -> Result<f64> {
        let among = |names: &[&str]| match names.iter().position(|name| *name == text) {
            Some(place) => Ok(place as f64),
            None => Err(bad_term(text, &format!("is none of {}", names.join(", ")))),
        };
        let column = match source {
            Variable::Weekday => return among(&WEEKDAYS),
            Variable::Month => return Ok(among(&MONTHS)? + 1.0),
            Variable::Predictor(index) if index as usize >= self.given => return Ok(f64::NAN),
            Variable::Predictor(index) => &self.columns[index as usize],
            _ => return number(text, text),
        };
        if column.categories.is_empty() {
            let cause = || format!("column '{}' holds numbers, and '{text}' is none", column.name);
            return text.parse().map_err(|_| Error::Option(cause()));
        }
        // No row has a category that the column lacks.
        Ok(column.categories.iter().position(|name| name == text).map_or(-1.0, |code| code as f64))
    }
}

fn bad_term(text: &str, fault: &str) -> Error {
    Error::Option(format!("'{text:.200}' {fault}"))
}

fn between<'t>(text: &'t str, opening: &str, closing: &str) -> Option<&'t str> {
    text.strip_prefix(opening)?.strip_suffix(closing)
}

fn number<T: FromStr>(digits: &str, term: &str) -> Result<T> {
    digits.parse().map_err(|_| bad_term(term, "has a number that is unreadable or out of range"))
}

/// `x - 2` gives `x` and 2, and `x + 2` gives `x` and -2.
fn less_a_number(text: &str) -> Option<(&str, f64)> {
    let (rest, digits) = text.rsplit_once(' ')?;
    let amount = digits.parse().ok().filter(|amount: &f64| amount.is_finite())?;
    match rest.rsplit_once(' ')? {
        (value, "-") => Some((value, amount)),
        (value, "+") => Some((value, -amount)),
        _ => None,
    }
}

/// `period` is such as `24, hours`.
fn wave(period: &str, shape: fn(f64) -> Shape, term: &str) -> Result<Factor> {
    let (count, unit) = period.split_once(", ").unwrap_or((period, ""));
    let count: f64 = number(count, term)?;
    if !(count > 0.0 && count.is_finite()) {
        return Err(bad_term(term, "must have a period above 0"));
    }
    let unit = unit.strip_suffix('s').unwrap_or(unit);
    match PERIOD_UNITS.iter().find(|(name, _)| *name == unit) {
        Some((_, hours)) => Ok(Factor::now(Variable::Clock).shaped(shape(count * hours))),
        None if unit == "step" => Ok(Factor::now(Variable::Position).shaped(shape(count))),
        None => Err(bad_term(term, "must have a period in steps, hours, days, weeks or years")),
    }
}

/// `steps` is `h`, `Damped(h, 0.75)` or `12⌊(h-1)/12⌋`.
fn carried(steps: &str, term: &str) -> Result<Shape> {
    if steps == "h" {
        return Ok(Shape::Carried(1.0));
    }
    if let Some(share) = between(steps, "Damped(h, ", ")") {
        return Ok(Shape::Carried(number(share, term)?));
    }
    let period = steps.split_once("⌊(h-1)/").map_or(steps, |(period, _)| period);
    Ok(Shape::Beyond(number(period, term)?))
}

/// `time` is what follows the `t`, as in `-1`, `-h-1` or `-24⌈(h+1)/24⌉+1`.
fn lag(time: &str, term: &str) -> Result<Lag> {
    let signed = |digits: &str| if digits.is_empty() { Ok(0) } else { number::<i32>(digits, term) };
    let back = |digits: &str| signed(digits).map(i32::saturating_neg);
    if let Some(offset) = time.strip_prefix("-h") {
        return Ok(Lag::recent(back(offset)?));
    }
    let Some((seasons, offset)) = time.split_once('⌉') else {
        return Ok(Lag::fixed(back(time)?));
    };
    let (span, period) = seasons.rsplit_once('/').unwrap_or_default();
    let delay = span.split_once('h').map_or("", |(_, delay)| delay.trim_end_matches(')'));
    Ok(Lag { period: number(period, term)?, delay: signed(delay)?, offset: back(offset)? })
}

fn smooth(average: &str, windows: &str, term: &str) -> Result<Smooth> {
    let digits = windows.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let sizes: Vec<u32> = digits.map(|digits| number(digits, term)).collect::<Result<_>>()?;
    Ok(match (average, &sizes[..]) {
        ("SMA", &[window]) => Smooth::Sma(window),
        ("EMA", &[window]) => Smooth::Ema(window),
        ("SeasonalEMA", &[seasons, period]) => Smooth::SeasonalEma { period, seasons },
        ("Surprise", &[window, seasons, period]) => Smooth::Surprise { period, seasons, window },
        ("Season", &[seasons, period]) => Smooth::Season { period, seasons },
        ("Level", &[window, seasons, period]) => Smooth::Level { period, seasons, window },
        ("Slope", &[span, period]) => Smooth::Slope { period, span },
        ("Swing", &[window, period]) => Smooth::Swing { period, window },
        ("Median", &[seasons, period]) => Smooth::Median { period, seasons },
        ("LikeDays", &[seasons, period]) => Smooth::LikeDays { period, seasons },
        ("LikeDaysSurprise", &[window, seasons, period]) => {
            Smooth::LikeDaysSurprise { period, seasons, window }
        }
        _ => {
            return Err(bad_term(
                term,
                "is no known average, or has too many or too few numbers after its time",
            ));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Term {
        TermParser::default().term(text).unwrap()
    }

    #[test]
    fn every_lag_reads_back_as_it_prints() {
        for lag in [Lag::NOW, Lag::fixed(-2), Lag::recent(3), Lag::seasonal(24, 24), Lag::seasonal(7, -3)] {
            let text = format!("x({})", super::super::name::time(lag));
            assert_eq!(parse(&text), Factor::new(Variable::Predictor(0), Smooth::Raw, lag).into(), "{text}");
        }
    }

    #[test]
    fn a_period_is_the_same_in_any_unit() {
        assert_eq!(parse("Sin(1, year)"), parse("Sin(8766, hours)"));
        assert_eq!(parse("Cos(1, week)"), parse("Cos(7, days)"));
    }

    #[test]
    fn a_name_may_hold_brackets_and_a_knot_may_be_negative() {
        let mut parser = TermParser::default();
        let term = parser.term("max(0, -2 - air (top)(t))").unwrap();
        assert_eq!(term, Factor::now(Variable::Predictor(0)).shaped(Shape::Below(-2.0)).into());
        assert_eq!(parser.term("air (top)").unwrap(), Factor::now(Variable::Predictor(0)).into());
    }
}
