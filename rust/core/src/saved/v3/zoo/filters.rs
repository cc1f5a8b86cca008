//! A blend of filters, and a panel's vote on them.

use crate::Result;
use crate::error::damaged;
use crate::filters::{self, FADES, Filter, Indices, Member};
use crate::saved::twin::twin;
use crate::stats::Seasons;
use crate::zoo::model::Family;
use crate::zoo::series::TRAINING_ROWS;
use serde::{Deserialize, Serialize};

/// Each costs a pass over the history, so a small file must not ask for many.
const MOST_SEASONS: usize = 32;
const MOST_INDICES: usize = 4;
const MOST_MEMBERS: usize = 1024;

twin!(struct Index = filters::Index { period: u32, gain: f64, blur: u32, is_centred: bool, is_by_day_type: bool });

#[derive(Serialize, Deserialize)]
pub struct Blend {
    /// Each with its weight.
    seasons: Vec<(Vec<Index>, f64)>,
    /// The lasting gain, the fading gain, the fade, the share of the drift, and the near and the distant weight.
    members: Vec<[f64; 6]>,
    distant_step: u32,
    drift_rows: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Vote {
    main_season: u32,
    long_season: Option<u32>,
    is_intermittent: bool,
    seasons: Vec<f64>,
    filters: Vec<f64>,
    voters: f64,
}

impl Blend {
    pub fn of(blend: &filters::Blend) -> Self {
        let indices = |season: &Indices| season.0.iter().copied().map(Index::from).collect();
        let member = |&Member { filter, weights: [near, distant] }: &Member| {
            [filter.lasting_gain, filter.fading_gain, FADES[filter.fade], filter.drift_share, near, distant]
        };
        Self {
            seasons: blend.seasons.iter().map(|(season, weight)| (indices(season), *weight)).collect(),
            members: blend.members.iter().map(member).collect(),
            distant_step: blend.distant_step,
            drift_rows: blend.drift_rows,
        }
    }

    pub fn restore(self) -> Result<filters::Blend> {
        let Self { seasons, members, distant_step, drift_rows } = self;
        let is_index = |&Index { period, blur, .. }: &Index| {
            (2..=TRAINING_ROWS as u32).contains(&period) && blur < period
        };
        let is_sound = seasons.len() <= MOST_SEASONS
            && seasons
                .iter()
                .all(|(indices, _)| indices.len() <= MOST_INDICES && indices.iter().all(is_index))
            && members.len() <= MOST_MEMBERS
            && distant_step.min(drift_rows) >= 2;
        let member = |[lasting_gain, fading_gain, fade, drift_share, near, distant]: [f64; 6]| {
            let fade = FADES.iter().position(|known| *known == fade)?;
            Some(Member {
                filter: Filter { lasting_gain, fading_gain, fade, drift_share },
                weights: [near, distant],
            })
        };
        let Some(members) = members.into_iter().map(member).collect::<Option<_>>().filter(|_| is_sound)
        else {
            return Err(damaged("a blend of filters cannot be run"));
        };

        let season = |(indices, weight): (Vec<Index>, f64)| {
            (Indices(indices.into_iter().map(Into::into).collect()), weight)
        };
        Ok(filters::Blend {
            seasons: seasons.into_iter().map(season).collect(),
            members,
            distant_step,
            drift_rows,
        })
    }
}

impl Vote {
    pub fn of((family, vote): (&Family, &filters::Vote)) -> Self {
        let filters::Vote { seasons, filters, voters } = vote.clone();
        let Family { seasons: Seasons { main, long }, is_intermittent } = *family;
        Self { main_season: main, long_season: long, is_intermittent, seasons, filters, voters }
    }

    pub fn restore(self) -> (Family, filters::Vote) {
        let Self { main_season, long_season, is_intermittent, seasons, filters, voters } = self;
        let family = Family { seasons: Seasons { main: main_season, long: long_season }, is_intermittent };
        (family, filters::Vote { seasons, filters, voters })
    }
}
