"""The predictor benchmark's fault models, baselines and scoring, on made-up telemetry."""

import numpy as np
import pytest

from bench.predictor import campaign, faults, rail, rules, scoring, telemetry, tuning
from bench.predictor.telemetry import CPUS, FANS, HOUR, RAIL

TIMES = np.arange(0, 12 * HOUR, 300.0)


def cluster(cpu1=lambda time: 65, hosts=1):
    """The inlet is at 15 C and CPU2 at 45 C. The power flickers, so that no row repeats."""
    return telemetry.parse("made-up", "\n".join([telemetry.HEADER] + [
        f"{time:.0f},node{host},{cpu1(time)},45,15,9100,9100,9100,9100,{300 + poll % 2},1"
        for poll, time in enumerate(TIMES) for host in range(hosts)]))


def lose_contact(file):
    """Under CPU1, at 1 h, at a pace that is fatal after another hour."""
    fault = faults.Cooling(np.array([1.0, 0.0]), 4, np.zeros(4), np.zeros(4))
    return faults.cool_badly(file, 0, faults.Course(HOUR, HOUR, 0), fault)


def fault_of(onset, failure):
    return campaign.Fault("run", "node0", "fan wear", "linear", onset, failure, np.empty(0))


def test_a_fault_multiplies_one_cpus_rise_over_the_inlet():
    failure, rows = lose_contact(cluster())
    assert failure == pytest.approx(2 * HOUR, abs=faults.TICK)
    assert rows[TIMES == 1.5 * HOUR, CPUS].tolist() == [[80, 45]]
    _, rows = lose_contact(cluster(lambda time: 35 if time == 1.5 * HOUR else 65))
    assert rows[TIMES == 1.5 * HOUR, CPUS].tolist() == [[41, 45]]


def test_the_failure_is_the_first_crossing():
    # At 1.5 h the gain is 1.3, so a short job that rises 70 C over the inlet is fatal.
    failure, _ = lose_contact(cluster(lambda time: 85 if time == 1.5 * HOUR else 65))
    assert 1.5 * HOUR - 300 < failure < 1.5 * HOUR


def test_a_host_whose_job_ends_survives():
    assert lose_contact(cluster(lambda time: 65 if time < 1.5 * HOUR else 35)) is None


def test_victims_are_untouched_before_the_onset_and_silent_after_the_failure():
    runs = campaign.draw([cluster(hosts=100)], seed=1, wanted=15)
    assert {fault.kind for fault in runs[0].faults.values()} == set(faults.KINDS)
    for run in runs:
        for host, fault in run.faults.items():
            before, after = TIMES < fault.onset, TIMES >= fault.failure
            during = fault.rows[~before & ~after]
            assert fault.onset >= 2 * HOUR and fault.duration >= 600
            assert (fault.rows[before] == run.telemetry.values[host, before]).all()
            assert np.isnan(fault.rows[after]).all()
            assert during[:, CPUS].max() < faults.CRITICAL
            assert not (during[:, FANS] % faults.FAN_STEP).any()
            assert (during[0, FANS] == 0).sum() == (fault.kind == "fan stop")
            if fault.kind == faults.VOLTAGE and fault.duration > HOUR:
                assert abs(during[-1, RAIL] - rail.NOMINAL) > rail.BAND / 2


def test_the_csv_holds_what_the_baselines_see(tmp_path):
    run = campaign.draw([cluster(hosts=100)], seed=2, wanted=1)[0]
    path = run.telemetry.write(tmp_path / "run.csv", run.rows)
    written = np.genfromtxt(path, delimiter=",", skip_header=1)[:, 2:].reshape(len(TIMES), 100, -1)
    for host in range(100):
        np.testing.assert_allclose(written[:, host], run.rows.get(host, run.telemetry.values[host]))


def test_predict_linear_against_a_case_worked_by_hand():
    # The line through 50, 56 and 59 rises 4.5 a poll and stands at 59.5; the 90 is too old.
    rows = np.zeros((1, 4, 2))
    rows[0, :, 0] = 90, 50, 56, 59
    levels = rules.Rule(rules.CPU, window=600, horizon=1200, wait=0).levels(TIMES[:4], rows)
    assert levels[0, -1] == pytest.approx(59.5 + 4 * 4.5)


def test_a_rule_waits_for_its_duration_and_starts_again_after_a_gap():
    rows = np.full((1, 8, 2), 90.0)
    rows[0, 3] = np.nan
    levels = rules.Rule(rules.CPU, window=0, horizon=0, wait=600).levels(TIMES[:8], rows)
    assert np.flatnonzero(levels > 85).tolist() == [2, 6, 7]


def test_a_tuned_threshold_is_as_low_as_its_budget_allows():
    file = cluster(hosts=100)
    file.values[:3, :, 0] = [[88], [84], [80]]
    runs = campaign.draw([file], seed=3, wanted=30)
    routine = [runs[0].telemetry]
    victims = [tuning.victims_of(rules.CPU, routine[0], runs)]
    found = tuning.candidates("threshold", rules.CPU, routine, victims, budget=2)
    assert {(each.episodes, each.rule.limit) for each in found} == {(0, 88), (1, 84), (2, 80)}


def test_two_rules_share_the_budget_for_the_best_median():
    def field(*minutes):
        return [tuning.Candidate(None, episodes, 60.0 * np.array(warnings))
                for episodes, warnings in enumerate(minutes)]

    cpu, volts = field([0, 0, 0], [20, 20, 20], [0, 21, 900]), field([5, 5], [30, 30], [90, 90])
    assert tuning.best_pair(cpu, volts, budget=2) == (cpu[1], volts[1])


@pytest.mark.parametrize("times, expected", [
    ([], 0), ([900], 0), ([3000], 0), ([1200], 1800), ([900, 2400, 2700], 600)])
def test_only_alarms_during_the_fault_count(times, expected):
    fault = fault_of(onset=1200, failure=3000)
    alarms = [{"host": "node0", "level": "suspect", "time": 1500},
              {"host": "node1", "level": "failing", "time": 1500},
              *({"host": "node0", "level": "failing", "time": time} for time in times)]
    assert scoring.warning(fault, scoring.first_alarm(fault, alarms)) == expected
    time_left = tuning.Victims(TIMES, [fault]).time_left()
    assert tuning.warnings_of(np.isin(TIMES, times)[None], time_left).tolist() == [expected]


def test_misses_count_in_the_median_and_short_faults_not_in_the_share():
    warnings = {fault_of(0, HOUR): 600, fault_of(0, HOUR): 0, fault_of(0, 900): 300}
    assert scoring.summarise(list(warnings), warnings) == {
        "faults": 3, "long_faults": 2, "in_time": 0.5, "median_warning": 300}


def test_the_ratio_is_over_the_better_baseline_or_one_interval():
    assert scoring.ratio(1800, [600, 900], interval=300) == 2
    assert scoring.ratio(1800, [0, 0], interval=300) == 6
