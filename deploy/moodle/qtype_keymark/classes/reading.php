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

namespace qtype_keymark;

use html_writer;
use question_bank;
use question_utils;

/**
 * What Keymark makes of model answers. It is stored with the question, so that a new release cannot change its marking.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class reading {
    /**
     * Asks Keymark to read model answers.
     *
     * @param string $text The question, as plain text.
     * @param string[] $answers The model answers.
     * @param string|null $language Its code, if the question states one.
     * @return array[] The API's rubric for each.
     * @throws not_marked
     */
    public static function fetch(string $text, array $answers, ?string $language): array {
        $rubrics = [];
        foreach ($answers as $place => $answer) {
            $question = rubric::bare($text, [$answer], $language);
            $rubrics[] = ['reference' => $place] + client::post('key-points', ['question' => $question]);
        }
        return $rubrics;
    }

    /**
     * Reads a saved question that has no key points, and stores the result.
     *
     * @param int $id The question.
     * @param int $previousid Its previous version, whose reading is kept if the words and the language are the same.
     * @return array[] The API's rubric for each model answer.
     * @throws not_marked
     */
    public static function store(int $id, int $previousid = 0): array {
        global $DB;
        $source = self::source($id);
        $same = $previousid && self::source($previousid) === $source;
        $kept = $same ? $DB->get_field('qtype_keymark_options', 'reading', ['questionid' => $previousid]) : null;
        $rubrics = json_decode($kept ?: '[]', true) ?: self::fetch(...$source);
        $DB->set_field('qtype_keymark_options', 'reading', json_encode($rubrics, JSON_UNESCAPED_UNICODE), ['questionid' => $id]);
        question_bank::notify_question_edited($id);
        return $rubrics;
    }

    /**
     * Says, for the question's author, what a model answer was read as.
     *
     * @param array $rubric The API's.
     * @return string HTML.
     */
    public static function describe(array $rubric): string {
        $lines = [];
        $groups = array_column($rubric['groups'], 'needed', 'id');
        $members = [];
        foreach ($rubric['key_points'] as $place => $point) {
            $lines[] = self::describe_point($place + 1, $point);
            $members[$point['group'] ?? ''][] = $place + 1;
        }
        foreach ($groups as $id => $needed) {
            $group = ['needed' => (int) $needed, 'points' => implode(', ', $members[$id])];
            $lines[] = get_string('readgroup', 'qtype_keymark', $group);
        }
        foreach (['ordered' => 'inorder', 'all_or_nothing' => 'allornothing'] as $rule => $name) {
            if ($rubric[$rule]) {
                $lines[] = get_string($name, 'qtype_keymark');
            }
        }
        return html_writer::alist($lines) . self::remarks($rubric);
    }

    /**
     * Says what a rubric's key points do not show: what was set aside, and any doubt.
     *
     * @param array $rubric The API's.
     * @return string HTML.
     */
    public static function remarks(array $rubric): string {
        $html = '';
        foreach ($rubric['parts'] as $part) {
            if ($part['role'] === 'aside') {
                $html .= html_writer::tag('p', get_string('readaside', 'qtype_keymark', s($part['text'])));
            }
        }
        if ($rubric['unsure']) {
            $html .= html_writer::div(get_string('readunsure', 'qtype_keymark'), 'alert alert-warning');
        }
        return $html;
    }

    /**
     * Gives a key point with the rules that were read for it, in the form's words.
     *
     * @param int $number From 1.
     * @param array $point The API's.
     * @return string HTML.
     */
    private static function describe_point(int $number, array $point): string {
        $row = array_diff_assoc(key_points::to_form(['group' => null] + $point), key_points::to_form([]));
        $lines = [];
        foreach ($row as $name => $value) {
            $label = get_string($name, 'qtype_keymark', $number);
            $line = ['label' => $label, 'value' => s(str_replace("\n", '; ', $value))];
            $lines[] = isset(key_points::SWITCHES[$name]) ? $label : get_string('labelvalue', '', $line);
        }
        return implode(html_writer::empty_tag('br'), $lines);
    }

    /**
     * Gives what a saved question's reading depends on.
     *
     * @param int $id The question.
     * @return array Its plain text, its model answers, and any language that it states.
     */
    private static function source(int $id): array {
        global $DB;
        $question = $DB->get_record('question', ['id' => $id], 'questiontext, questiontextformat', MUST_EXIST);
        return [
            question_utils::to_plain_text($question->questiontext, $question->questiontextformat),
            array_values($DB->get_records_menu('question_answers', ['question' => $id], 'id', 'id, answer')),
            $DB->get_field('qtype_keymark_options', 'language', ['questionid' => $id]) ?: null,
        ];
    }
}
