//! Neighbouring times of day learn from each other's rows.
//!
//! Models are fitted at centres that are evenly spaced over the day, each on the situations around it, and a
//! situation takes its coefficients from the two centres beside it. So they change smoothly through the day.

/// A situation, by its place in the block, and its weight in a neighbourhood. That falls in a line from 1 at
/// the centre to 0 at the next centres.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    pub place: usize,
    pub weight: f32,
}

pub struct Neighbourhoods {
    /// None is empty. Each situation's weights add up to 1.
    pub members: Vec<Vec<Neighbour>>,
    situations: usize,
}

impl Neighbourhoods {
    pub fn each_alone(situations: usize) -> Self {
        Self {
            members: (0..situations).map(|place| vec![Neighbour { place, weight: 1.0 }]).collect(),
            situations,
        }
    }

    /// With centres about `spacing` apart, from the first of the situations' rising `times` to the last.
    pub fn spaced(times: &[f32], spacing: f32) -> Self {
        let (first, span) = (times[0], times[times.len() - 1] - times[0]);
        let gaps = (span / spacing).round();
        let mut members = vec![Vec::new(); gaps as usize + 2];
        for (place, time) in times.iter().enumerate() {
            let position = if gaps > 0.0 { ((time - first) * gaps / span).clamp(0.0, gaps) } else { 0.0 };
            let (before, share) = (position as usize, position.fract());
            members[before].push(Neighbour { place, weight: 1.0 - share });
            members[before + 1].push(Neighbour { place, weight: share });
        }
        members.iter_mut().for_each(|members| members.retain(|member| member.weight > 0.0));
        members.retain(|members| !members.is_empty());
        Self { members, situations: times.len() }
    }

    /// For each situation, the weighted mean of its neighbourhoods' vectors.
    pub fn interpolate<'v>(&self, vectors: impl Iterator<Item = &'v [f32]>) -> Vec<Vec<f32>> {
        let mut means = vec![Vec::new(); self.situations];
        for (members, vector) in self.members.iter().zip(vectors) {
            for &Neighbour { place, weight } in members {
                means[place].resize(vector.len(), 0.0);
                means[place].iter_mut().zip(vector).for_each(|(mean, value)| *mean += weight * value);
            }
        }
        means
    }

    /// For each situation, the neighbourhood that it weighs most in.
    pub fn nearest(&self) -> Vec<usize> {
        let mut nearest = vec![0; self.situations];
        for (neighbourhood, members) in self.members.iter().enumerate() {
            members
                .iter()
                .filter(|member| member.weight >= 0.5)
                .for_each(|member| nearest[member.place] = neighbourhood);
        }
        nearest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_at_the_centres_are_joined_by_lines() {
        let neighbourhoods = Neighbourhoods::spaced(&[0.0, 1.0, 2.0, 3.0, 4.0], 2.0);
        let values = neighbourhoods.interpolate([[0.0], [10.0], [30.0]].iter().map(|value| &value[..]));
        assert_eq!(values.concat(), [0.0, 5.0, 10.0, 20.0, 30.0]);
        assert_eq!(neighbourhoods.nearest(), [0, 1, 1, 2, 2]);
    }

    #[test]
    fn a_gap_such_as_the_night_has_no_centre() {
        assert_eq!(Neighbourhoods::spaced(&[0.0, 1.0, 11.0, 12.0], 1.0).members.len(), 4);
        assert_eq!(Neighbourhoods::spaced(&[7.0], 1.0).members, [[Neighbour { place: 0, weight: 1.0 }]]);
    }
}
