// Every tuned number of the gate, with its reason. `npm run bench:power` shows what a change to one does.

// What counts as a difference.

/** These three are the Python AgentDiff's limits, which apply against one baseline run. The cost is in percent. */
export const MAX_DIVERGENCE = 0.3;
export const MAX_COST_INCREASE = 10;
export const RECOVERY_RATIO = 3;
/** Against several baseline runs, the Python AgentDiff measures from the nearest and allows this much. */
export const MAX_DIVERGENCE_FROM_NEAREST = 0.35;
/** Where the baseline repeats a call too, one more repeat is usually chance, and twice as many is not. */
export const LOOP_FACTOR = 2;
/** A number that always differs may creep, as clocks and counters do. Twice its range needs a test, and ten times does not. */
export const SIZE_FACTORS = [10, 2] as const;
/** The share of runs with an argument's value, or a number of calls, must move this far for anyone to care. */
export const LEAST_SHIFT = 0.2;

/** An upper bound on an amount: a prediction bound at `level` on a log scale, and never narrower than the rest says. */
export interface Band {
  level: number;
  leastRise: number;
  /** With this gap, two steps in place of one are no alarm. */
  leastGap?: number;
  /** One baseline run has no spread, so this rise stands in for the band. Without it, the amount is not judged there. */
  riseOverOneRun?: number;
}

/** A longer prompt or a few more words cost a few percent, and should not block. */
export const COST_BAND: Band = { level: 0.95, leastRise: 1.2, riseOverOneRun: 1 + MAX_COST_INCREASE / 100 };
/** Latency and length vary much for no fault of the agent's. */
export const LATENCY_BAND: Band = { level: 0.99, leastRise: 1.5, leastGap: 50, riseOverOneRun: 2 };
export const LENGTH_BAND: Band = { level: 0.99, leastRise: 1.5, leastGap: 2 };

/** One run in the default baseline of five is rare, and two are not. */
export const RARE_SHARE = 0.25;
/** Failure is worth following up from a higher share than anything else: to fail always is worse than to fail in 2 runs of 5. */
export const RARE_FAILURE_SHARE = 0.5;
/** More than this share of runs is most of them, and more than this chance is likely. */
export const MOST = 0.5;
/** The customary level, for what explains or warns and never blocks. */
export const NOTABLE_P = 0.05;
/** A difference with this p-value within its scenario is reported, though the whole suite's test does not confirm it. */
export const SUGGESTIVE_P = 0.1;

// Blocking with too few runs for a test.

/** A fixed value that is replaced, or a tool that ends failed, is seldom chance even in a noisy agent. */
export const HIGH_GRAVITY = 2;
/** A baseline whose own runs break this many kinds of habit is erratic, so only a break of high gravity blocks. */
export const ERRATIC_KINDS = 3;
/** Three runs are the fewest in which a majority, or a median, overrules one odd run. */
export const RUNS_FOR_MAJORITY = 3;

// How `alpha` is divided.

/** Pairs decide wherever there is a control. The rest is for scenarios whose control cannot be proved. */
export const PAIR_SHARE = 0.75;
/** Of what the tests against the baseline get, this goes to those that are pooled over the suite. */
export const POOLED_SHARE = 0.25;
/**
 * Failure has this much of a scenario's share to itself, and at most that much of all `alpha`. With it, 5 of 5 tasks done
 * against 0 of 5 is confirmed in a suite of five, and a lone scenario keeps enough to confirm any other split of five a side.
 */
export const FAILURE_SHARE = 2 / 3;
export const MOST_FOR_FAILURE = 0.1;
/** Most confirmed faults show in every run, so the first sample that is tested gets the most. */
export const FIRST_LOOK_SHARE = 0.5;
/** A sample is planned for a p-value this many times smaller than is needed, as room for a scenario's many features. */
export const FEATURE_MARGIN = 2;

// How `check` spends runs.

/** A suite gets at least this many first runs, since a shared fault in a quarter of them then shows 9 times in 10. */
export const SUITE_SCREENING_RUNS = 8;
/** A lone scenario gets no more than this, which keeps a harmless edit cheap. */
export const MOST_SCREENING_RUNS = 4;
/** `detect`, and what a pass says it could have missed, speak of a fault that goes unseen this often. */
export const MISS_CHANCE = 0.1;
/** Eight pairs must differ, and a fault of frequency f gives them within this many runs over f nearly always. */
export const RUNS_PER_DETECT = 20;
/** Above this stake, one pair that goes the other way would take more than four to make good. */
export const HIGHEST_STAKE = 0.9;
/** A suspicion gets another run while its chance of being a fault is at least this. */
export const WORTH_A_RUN = 0.04;
/** Below this chance a candidate run alone is drawn, which clears a suspicion at half the price of a pair. */
export const WORTH_A_PAIR = 0.12;
/** One control run that shows a harm may be a fluke, so it takes this many before a likely harm is put down to drift. */
export const SIGHTINGS_TO_CLEAR = 2;
/** Once the suite is confirmed, the suspicions with this chance are those that the report blames. */
export const LIKELY_FAULT = 0.9;
/** The agent as it was has drifted if its share of runs with a feature is this much above the baseline's. */
export const LEAST_DRIFT = 1 / 3;

/** What ranks suspicions. These numbers change how many runs are spent, and never how often a good change is blocked. */
export const PRIORS = {
  /** The chance that a change brings a fault of one kind to one scenario, by the share of runs in which it shows. */
  lone: [
    [1, 0.002],
    [0.5, 0.002],
  ],
  /**
   * In a suite smaller than this, those chances rise twice over in proportion: a harmful change has fewer scenarios to show
   * in, and to follow each of them further costs less in all.
   */
  smallSuite: 8,
  /** The chance of a fault with the share that the user asked to detect. */
  asked: 0.03,
  /** A change is taken to worsen something that the agent already did this often, for each time that it brings something new. */
  worsened: 0.03,
  /** A scenario has only a few ways to fail, so each is far likelier to be the one. In a shared fault it is the one. */
  worsenedFailure: 0.3,
  /** The share of new harms that the old agent had too, at the lowest of `rates`. So one control with it clears nothing. */
  background: 0.2,
  /** How often the provider is to blame, for each time that the change is. */
  drift: 0.2,
  /** The share of runs in which a shared fault shows, each with its weight. */
  sharedFrequencies: [
    [1, 0.3],
    [0.5, 0.3],
    [0.25, 0.4],
  ],
  /** The rates at which an unchanged agent may do something. They double, so that rare habits are the commonest. */
  rates: [0.025, 0.05, 0.1, 0.2, 0.4, 0.8],
  /** Even a baseline whose runs are all alike is taken to do something new of each kind in this share of its runs. */
  leastNoise: 0.005,
  /** The suite's noise counts as this many of a scenario's own baseline runs. */
  suiteWeight: 5,
  /** The chance that a change brings one kind of fault to much of the suite, and the share of scenarios that it then reaches. */
  shared: 0.03,
  reach: 0.5,
  /** Each further scenario that shows the very same new thing makes a shared fault this many times likelier. */
  twin: 10,
  /** Scenarios count toward that only beyond this many times the number that the baselines' own noise would give. */
  twinMargin: 2,
} as const;

// Bounds on the gate's own work.

/** Each of these takes a comparison with every other run, so only so many runs of a side take part. */
export const MOST_HELD_OUT = 20;
/** Past this many new runs, more baseline runs are the better advice. */
export const MOST_RUNS_ADVISED = 40;
/** Without a floor, a scenario whose cost hardly varies would outweigh all the others in the pooled test. */
export const LEAST_COST_SPREAD = 0.1;

// The defaults of settings.

export const DEFAULT_ALPHA = 0.01;
export const DEFAULT_MAX_TRIALS = 40;
export const DEFAULT_SAMPLE_RUNS = 5;
export const DEFAULT_STALE_DAYS = 30;
export const DEFAULT_DEVIATIONS = 2;
