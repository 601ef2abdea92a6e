<?php
// This file is part of Moodle - https://moodle.org/
//
// Moodle is free software: you can redistribute it and/or modify
// it under the terms of the GNU General Public License as published by
// the Free Software Foundation, either version 3 of the License, or
// (at your option) any later version.
//
// Moodle is distributed in the hope that it will be useful,
// but WITHOUT ANY WARRANTY; without even the implied warranty of
// MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE.  See the
// GNU General Public License for more details.
//
// You should have received a copy of the GNU General Public License
// along with Moodle.  If not, see <https://www.gnu.org/licenses/>.

namespace qtype_keymark\task;

use qtype_keymark\client;
use qtype_keymark\not_marked;
use qtype_keymark\reading;

/**
 * Reads the model answers that were saved while Keymark was away, or by a release that stored no reading.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class read_waiting extends \core\task\scheduled_task {
    /** @var int Questions in one run, so that a large bank leaves the site's rate limit to students. */
    private const BATCH = 50;

    #[\Override]
    public function get_name() {
        return get_string('readwaiting', 'qtype_keymark');
    }

    #[\Override]
    public function execute() {
        global $CFG, $DB;
        require_once($CFG->libdir . '/questionlib.php');

        $unread = 'reading IS NULL AND ' . $DB->sql_compare_text('keypoints') . " = '[]'";
        foreach ($DB->get_records_select('qtype_keymark_options', $unread, [], 'id DESC', 'questionid', 0, self::BATCH) as $row) {
            try {
                reading::store($row->questionid);
            } catch (not_marked $failure) {
                mtrace("Question {$row->questionid} was not read: {$failure->detail}");
                if (client::outage()) {
                    return;
                }
                // Asking again would be refused again, and would hold up the questions behind it.
                $DB->set_field('qtype_keymark_options', 'reading', '[]', ['questionid' => $row->questionid]);
            }
        }
    }
}
