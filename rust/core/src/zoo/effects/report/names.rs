//! What each effect is called, and what explanations credit it to.

use crate::panel::{Kind, Schema};
use crate::time::{MONTHS, WEEKDAYS};
use crate::zoo::effects::Effects;
use crate::zoo::effects::columns::{Cycle, EffectTerm, EventPart, Pace, Part, WindowShape};

const SEASON: &str = "(season)";
const HOLIDAYS: &str = "Holidays";

pub struct Label {
    pub name: String,
    pub column: String,
}

impl Effects {
    pub(super) fn closed_label(&self, term: &EffectTerm, schema: &Schema) -> Label {
        let Label { name, column } = self.label(term, schema);
        let name = match *term {
            EffectTerm::Place(month) if matches!(Pace::of(&schema.grid), Pace::Months(_)) => {
                MONTHS[usize::from(month)].into()
            }
            EffectTerm::Place(weekday) => WEEKDAYS[usize::from(weekday) % 7].into(),
            EffectTerm::Predictor { index, part: Part::Slope } => {
                let reading = self.readings.iter().find(|reading| reading.index == index);
                format!("{name} = {}", 1.0 - reading.map_or(0.0, |reading| reading.ordinary))
            }
            _ => name,
        };
        Label { name: format!("Closed: {name}"), column }
    }

    pub(super) fn label(&self, term: &EffectTerm, schema: &Schema) -> Label {
        let own = |name: String| Label { column: name.clone(), name };
        let of = |column: &str, name: String| Label { name, column: column.into() };
        let date = |month: u8, day: u8| format!("{day} {}", MONTHS[usize::from(month - 1)]);
        match *term {
            EffectTerm::Predictor { index, part } => {
                of(&schema.predictors[index].name, self.predictor_name(index, part, schema))
            }
            EffectTerm::Event { ref name, part: EventPart::On }
            | EffectTerm::Named { ref name, shift: 0 } => own(name.to_string()),
            EffectTerm::Event { ref name, part: EventPart::Before } => of(name, format!("Before {name}")),
            EffectTerm::Event { ref name, part: EventPart::After } => of(name, format!("After {name}")),
            EffectTerm::Event { ref name, part: EventPart::Day(shift) } => {
                of(name, format!("{name} {shift:+}"))
            }
            EffectTerm::Event { ref name, part: EventPart::Weekday(weekday) } => {
                of(name, format!("{name} on a {}", WEEKDAYS[usize::from(weekday)]))
            }
            EffectTerm::Window { ref name, days, shape } => of(
                name,
                match (shape, days) {
                    (WindowShape::Flat, ..0) => format!("{} days before {name}", -days),
                    (WindowShape::Flat, _) => format!("{days} days after {name}"),
                    (WindowShape::Ramp, ..0) => format!("Run-up of {} days to {name}", -days),
                    (WindowShape::Ramp, _) => format!("Fading for {days} days after {name}"),
                },
            ),
            EffectTerm::Named { ref name, shift } => of(name, format!("{name} {shift:+}")),
            EffectTerm::Holiday { shift: 0 } => of(HOLIDAYS, "Any holiday".into()),
            EffectTerm::Holiday { shift } => of(HOLIDAYS, format!("Any holiday {shift:+}")),
            EffectTerm::WeekendHoliday => of(HOLIDAYS, "Holiday at a weekend".into()),
            EffectTerm::Bridge => of(HOLIDAYS, "Bridge day".into()),
            EffectTerm::HolidayOn(weekday) => {
                of(HOLIDAYS, format!("Holiday on a {}", WEEKDAYS[usize::from(weekday)]))
            }
            EffectTerm::YearEnd { before, after } => of(
                "Year end",
                format!("Working days from {} to {}", date(12, 32 - before), date(1, 1 + after)),
            ),
            EffectTerm::Easter { first: 0, last: 0 } => own("Easter".into()),
            EffectTerm::Easter { first, last } if first == last => of("Easter", format!("Easter {first:+}")),
            EffectTerm::Easter { first, last } => of("Easter", format!("Easter {first:+} to {last:+}")),
            EffectTerm::Date { month, day } => own(date(month, day)),
            EffectTerm::WeekdayFrom { month, day, weekday } => {
                own(format!("{} from {}", WEEKDAYS[usize::from(weekday)], date(month, day)))
            }
            EffectTerm::Stretch { month, day, days } => {
                of(SEASON, format!("{days} days from {}", date(month, day)))
            }
            EffectTerm::Month(month) => of(SEASON, MONTHS[usize::from(month - 1)].into()),
            EffectTerm::DayOfMonth(31) => own("Last day of the month".into()),
            EffectTerm::DayOfMonth(day) => own(format!("Day {day} of the month")),
            EffectTerm::FirstWorkingDay => own("First working day".into()),
            EffectTerm::LastWorkingDay => own("Last working day".into()),
            EffectTerm::WorkingDays => of("Trading days", "Extra working day".into()),
            EffectTerm::Weekdays(weekday) => {
                of("Trading days", format!("Extra {}", WEEKDAYS[usize::from(weekday)]))
            }
            EffectTerm::Wave { cycle: Cycle::Year, .. } => of(SEASON, "Yearly shape".into()),
            EffectTerm::Wave { cycle: Cycle::Month, .. } => of(SEASON, "Monthly shape".into()),
            EffectTerm::Age(_) => own("Life cycle".into()),
            EffectTerm::Hour(_) => of(SEASON, "Day of like series".into()),
            EffectTerm::Place(_) | EffectTerm::Drift | EffectTerm::Level => {
                of(SEASON, "Season of like series".into())
            }
        }
    }

    fn predictor_name(&self, index: usize, part: Part, schema: &Schema) -> String {
        let predictor = &schema.predictors[index];
        let reading = self.readings.iter().find(|reading| reading.index == index);
        let knot = |side: usize| {
            let reading = reading?;
            Some(crate::stats::tidy(
                reading.ordinary + reading.unit * reading.knots?[side],
                reading.unit / 10.0,
            ))
        };
        let name = &predictor.name;
        match (part, &predictor.kind) {
            (Part::Category(code), Kind::Categorical(names)) => {
                format!("{name} = {}", names.get(usize::from(code)).map_or("", String::as_str))
            }
            (Part::CategoryLag(code, steps), Kind::Categorical(names)) => {
                format!("{name}(t-{steps}) = {}", names.get(usize::from(code)).map_or("", String::as_str))
            }
            (Part::Lag(steps), _) => format!("{name}(t-{steps})"),
            (Part::Below, _) => format!("{name} below {}", knot(0).unwrap_or_default()),
            (Part::Above, _) => format!("{name} above {}", knot(1).unwrap_or_default()),
            _ => name.clone(),
        }
    }
}
