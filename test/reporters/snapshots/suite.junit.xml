<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="agentdiff" tests="5" failures="1" errors="2">
  <testsuite name="agentdiff" tests="5" failures="1" errors="2" skipped="0">
    <testcase classname="agentdiff" name="(whole suite)">
      <system-out>review no_baseline: fresh has no baseline, so it is not evaluated</system-out>
    </testcase>
    <testcase classname="agentdiff" name="cut">
      <error message="new/cut.json: line 1, column 12: the JSON is cut off. Check that the program that wrote it finished, and export it again." type="error">new/cut.json: line 1, column 12: the JSON is cut off. Check that the program that wrote it finished, and export it again.</error>
    </testcase>
    <testcase classname="agentdiff" name="gone">
      <error message="new has no candidate for old/gone.json. Add gone.json, or remove the baseline. If it is now fresh, give the baseline that name." type="error">new has no candidate for old/gone.json. Add gone.json, or remove the baseline. If it is now fresh, give the baseline that name.</error>
    </testcase>
    <testcase classname="agentdiff" name="long">
      <failure message="book.nights: 2 in 5 of 5 baseline runs, 20 in 1 of 1 now" type="changed_argument">The candidate regressed: 1 finding blocks it.
blocks changed_argument: book.nights: 2 in 5 of 5 baseline runs, 20 in 1 of 1 now
First divergence: step 3 (input_divergence)
book gets different arguments.
book.nights: 2 -&gt; 20
Writes: book (by the word &quot;book&quot;). If that is wrong, set [tools] writes or reads.</failure>
    </testcase>
    <testcase classname="agentdiff" name="stay">
      <system-out>The candidate passes: it keeps to what the baseline does.</system-out>
    </testcase>
  </testsuite>
</testsuites>
