// This file holds every tuned number of the gate, with its reason. `npm run bench:power` shows the effect of changing
// one.

// The numbers in this section decide what counts as a difference.

/** These three limits are the Python AgentDiff's, and apply against one baseline run. The cost is in percent. */
export const MAX_DIVERGENCE = 0.3;
export const MAX_COST_INCREASE = 10;
export const RECOVERY_RATIO = 3;
/** Against several baseline runs, divergence is measured from the nearest one. This is the Python AgentDiff's limit. */
export const MAX_DIVERGENCE_FROM_NEAREST = 0.35;
/** If the baseline repeats a call too, one more repeat is usually chance, so a loop must be this many times as long. */
export const LOOP_FACTOR = 2;
/**
 * A numeric argument that differs in every run may creep, as clocks and counters do. Twice the largest baseline value
 * needs a statistical test to block, and ten times does not.
 */
export const SIZE_FACTORS = [10, 2] as const;
/** The share of runs with some argument value, or some number of calls, must move by at least this much to matter. */
export const MIN_SHARE_SHIFT = 0.2;

/**
 * An upper bound on an amount such as cost. It is a prediction bound at `level` on a log scale, and is never less than
 * `minRise` times the baseline's typical amount.
 */
export interface Band {
  level: number;
  minRise: number;
  /** The bound is at least this far above the typical amount, so that two steps in place of one raise no alarm. */
  minGap?: number;
  /** One baseline run has no spread, so this factor replaces the band. If unset, the amount is not compared there. */
  riseOverOneRun?: number;
}

/** A report leaves out a warning on an amount that rose by less than this factor in the typical run. */
export const MIN_RISE_SHOWN = 1.1;
/** A busy machine adds this many milliseconds to a run, so a report leaves out a smaller rise over one baseline run. */
export const MIN_LATENCY_SHOWN = 250;

/** A longer prompt or a few more words cost a few percent, and should not block. */
export const COST_BAND: Band = { level: 0.95, minRise: 1.2, riseOverOneRun: 1 + MAX_COST_INCREASE / 100 };
/** Latency and length vary a lot through no fault of the agent, so their bands are wide. */
export const LATENCY_BAND: Band = { level: 0.99, minRise: 1.5, minGap: 50, riseOverOneRun: 2 };
export const LENGTH_BAND: Band = { level: 0.99, minRise: 1.5, minGap: 2 };

/**
 * A feature is rare if at most this share of baseline runs has it. In the default baseline of five runs, one is rare
 * and two are not.
 */
export const RARE_SHARE = 0.25;
/** Failure counts as rare up to a higher share, because failing always is clearly worse than failing in 2 runs of 5. */
export const RARE_FAILURE_SHARE = 0.5;
/** A share above this is most of the runs, and a chance above this is likely. */
export const MAJORITY_SHARE = 0.5;
/** This customary significance level is used for explanations and warnings, and never to block. */
export const NOTABLE_P = 0.05;
/** A difference with at most this p-value in its scenario is reported, even if the suite's test does not confirm it. */
export const SUGGESTIVE_P = 0.1;

// The numbers in this section decide what blocks when there are too few runs for a statistical test.

/**
 * This gravity is for differences that are seldom chance even in a noisy agent, such as a fixed value that is replaced
 * or a tool that ends failed. Other differences have a gravity of 1.
 */
export const HIGH_GRAVITY = 2;
/** A baseline whose own runs break this many kinds of habit is erratic, so only a difference of high gravity blocks. */
export const ERRATIC_KINDS = 3;
/** Three runs are the fewest in which a majority, or a median, overrules one odd run. */
export const RUNS_FOR_MAJORITY = 3;

// The numbers in this section divide `alpha` among the tests.

/** Pairs of a candidate and a control get this share. The rest is for scenarios whose control cannot be proved. */
export const PAIR_SHARE = 0.75;
/** The tests that are pooled over the suite get this part of the share for tests against the baseline. */
export const POOLED_SHARE = 0.25;
/**
 * The test of failure gets `FAILURE_SHARE` of a scenario's share, but at most `MAX_FAILURE_ALPHA_SHARE` of all `alpha`.
 * That is enough to confirm a fall from 5 of 5 tasks done to 0 of 5 in a suite of five scenarios. It still leaves a
 * lone scenario enough to confirm any other feature that separates five candidates from five baseline runs.
 */
export const FAILURE_SHARE = 2 / 3;
export const MAX_FAILURE_ALPHA_SHARE = 0.1;
/** The first sample that is tested gets this share, the largest, because most confirmed faults show in every run. */
export const FIRST_LOOK_SHARE = 0.5;
/** A sample is sized for a p-value this many times smaller than needed, to allow for a scenario's many features. */
export const FEATURE_MARGIN = 2;

// The numbers in this section decide how `check` spends runs.

/** A suite gets at least this many screening runs. A fault in a quarter of its runs then shows 9 times in 10. */
export const SUITE_SCREENING_RUNS = 8;
/** One scenario gets at most this many of the suite's screening runs, which keeps a harmless edit cheap. */
export const MAX_SCREENING_RUNS = 4;
/** A fault counts as detectable if it goes unseen at most this often. `detect` and a report's `could_miss` use this. */
export const MISS_CHANCE = 0.1;
/**
 * With `detect = f`, a scenario may take this number divided by f of runs. Confirming a fault takes eight pairs that
 * differ, and a fault of frequency f nearly always gives eight within that many runs.
 */
export const RUNS_PER_DETECT = 20;
/** With a higher stake, one pair that goes the other way would take more than four pairs to make up for. */
export const MAX_STAKE = 0.9;
/** A suspicion gets another run while its chance of being a fault is at least this. */
export const MIN_CHANCE_FOR_RUN = 0.04;
/** Below this chance of a fault, only a candidate is run, which clears a suspicion at half the price of a pair. */
export const MIN_CHANCE_FOR_PAIR = 0.12;
/** A likely fault is put down to drift only once this many control runs show it too, since one may be a fluke. */
export const CONTROL_RUNS_TO_CLEAR = 2;
/** Once the suite's fault is confirmed, the report blames the suspicions with at least this chance of being a fault. */
export const LIKELY_FAULT = 0.9;
/** The agent has drifted if the share of control runs with a feature is at least this much above the baseline's. */
export const MIN_DRIFT = 1 / 3;

/** These priors rank suspicions. They change how many runs are spent, and never how often a good change is blocked. */
export const PRIORS = {
  /** Each pair is a share of runs, and the chance that a change brings one scenario a fault that shows that often. */
  singleScenario: [
    [1, 0.002],
    [0.5, 0.002],
  ],
  /**
   * In a suite with fewer scenarios than this, the chances in `singleScenario` rise by the square of the ratio. A
   * harmful change has fewer scenarios to show in there, and following up each of them costs less in total.
   */
  smallSuite: 8,
  /** This is the chance of a fault that shows in the share of runs that `detect` asks for. */
  requestedFrequency: 0.03,
  /** A change worsens something that the agent already did this many times as often as it brings something new. */
  worsened: 0.03,
  /**
   * This replaces `worsened` for a failure in one scenario. A scenario has only a few ways to fail, so each is far
   * likelier to be the one that worsens. For a fault that scenarios share, the factor is 1.
   */
  worsenedFailure: 0.3,
  /**
   * This share of the faults that look new were in the old agent too, at the lowest of `rates`. So one control run that
   * shows a fault does not clear it.
   */
  background: 0.2,
  /** Drift at the provider is to blame this many times as often as the change is. */
  drift: 0.2,
  /** Each pair is a share of runs in which a fault that scenarios share may show, and the weight of that share. */
  sharedFrequencies: [
    [1, 0.3],
    [0.5, 0.3],
    [0.25, 0.4],
  ],
  /** An unchanged agent may do something at any of these rates. They double, so that most of them are low. */
  rates: [0.025, 0.05, 0.1, 0.2, 0.4, 0.8],
  /** Even a baseline whose runs are all alike is assumed to do something new of each kind in this share of its runs. */
  minNoise: 0.005,
  /** In estimating a scenario's noise, the whole suite's noise counts as this many of its own baseline runs. */
  suiteWeight: 5,
  /**
   * `shared` is the chance that a change brings one kind of fault to much of the suite, and `reach` is the share of
   * scenarios that the fault then shows in.
   */
  shared: 0.03,
  reach: 0.5,
  /** Each further scenario that shows the same new feature makes a shared fault this many times likelier. */
  repeatBoost: 10,
  /** Scenarios count toward `repeatBoost` only beyond this many times the number that baseline noise would give. */
  repeatMargin: 2,
} as const;

// The numbers in this section bound the gate's own work.

/** A held-out run is compared with every other run, so at most this many runs of a side are held out. */
export const MAX_HELD_OUT_RUNS = 20;
/** If a verdict would need more candidate runs than this, the report advises more baseline runs instead. */
export const MAX_RUNS_ADVISED = 40;
/** Without a floor, a scenario whose cost hardly varies would outweigh all the others in the pooled test. */
export const MIN_COST_SPREAD = 0.1;

// These are the defaults of settings.

export const DEFAULT_ALPHA = 0.01;
export const DEFAULT_MAX_TRIALS = 40;
export const DEFAULT_SAMPLE_RUNS = 5;
export const DEFAULT_STALE_DAYS = 30;
export const DEFAULT_DEVIATIONS = 2;

/** `why` names its culprits once they are this likely, which keeps wrong names well under 1 in 50. */
export const CULPRIT_CHANCE = 0.99;
/** That no part matters is hard to tell from a small effect, and claims less, so it needs a lower chance. */
export const NO_CULPRIT_CHANCE = 0.95;
/** Edits that raise a fault's share by more than this, as 2 trials of 10 do, may bring the fault by themselves. */
export const NOTABLE_RISE = 0.15;
/** A fault that shows in a quarter of the trials is missed by this many about 1 time in 30. */
export const TRIALS_TO_REPRODUCE = 12;
