<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

$string['pluginname'] = 'Keymark (wraps the quiz\'s behaviour)';
$string['privacy:metadata'] = 'This behaviour keeps no personal data apart from the question attempt itself.';
$string['unchecked'] = 'Saved, not checked';
$string['uncheckedaction'] = 'Saved, could not be checked: {$a}';
$string['waiting'] = 'Waiting to be marked';
