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

use core_text;

/**
 * A question's model answers, key points and rules, as the editing form and Moodle XML give them.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class rubric {
    /** @var int The API's limit on the characters of any one text. */
    public const MAX_CHARS = 5000;

    /** @var int The API's limit on model answers. */
    public const MAX_ANSWERS = 20;

    /** @var int The API's limit on key points. */
    public const MAX_POINTS = 30;

    /** @var int The API's limit on the characters of all that an answer is compared with. */
    public const MAX_TOTAL = 10000;

    /** @var string The API's group for the points in no numbered group, when only some of them are needed. */
    private const REST = 'any';

    /**
     * Trims as the API does, no-break spaces included. It refuses a text that is then empty.
     *
     * @param string $text
     * @return string
     */
    public static function trim(string $text): string {
        return preg_replace('/^\s+|(?<!\s)\s+$/u', '', $text);
    }

    /**
     * Trims texts, and leaves out those that are blank.
     *
     * @param string[] $texts
     * @return string[]
     */
    public static function not_blank(array $texts): array {
        return array_values(array_filter(array_map([self::class, 'trim'], $texts), 'strlen'));
    }

    /**
     * Gives the model answers that are not blank.
     *
     * @param array $fields The form's data.
     * @return string[]
     */
    public static function model_answers(array $fields): array {
        return self::not_blank($fields['answer'] ?? []);
    }

    /**
     * Gives the numbered groups that have key points, as the API takes them.
     *
     * @param array $fields The form's data.
     * @return array[]
     */
    public static function groups(array $fields): array {
        $ids = array_values(array_unique(array_column(key_points::from_form($fields), 'group')));
        return array_map(fn($id) => ['id' => $id, 'needed' => (int) ($fields['groupneeded'][$id] ?? 1)], $ids);
    }

    /**
     * Finds what the API would refuse.
     *
     * @param array $fields The form's data.
     * @return string[] Messages, by form element.
     */
    public static function errors(array $fields): array {
        $answers = self::model_answers($fields);
        $points = key_points::from_form($fields);
        $errors = [];
        if (!empty($fields['language']) && !isset(languages::choices()[$fields['language']])) {
            $errors['language'] = get_string('errorlanguage', 'qtype_keymark', s($fields['language']));
        }
        foreach ($fields['answer'] ?? [] as $row => $text) {
            if (core_text::strlen($text) > self::MAX_CHARS) {
                $errors["answer[$row]"] = get_string('maximumchars', '', self::MAX_CHARS);
            }
        }
        foreach ($points as $row => $point) {
            foreach (key_points::errors($point) as $name => $message) {
                $errors["{$name}[$row]"] = $message;
            }
        }
        if (core_text::strlen(implode(array_map([key_points::class, 'statements'], $points) ?: $answers)) > self::MAX_TOTAL) {
            $errors[$points ? 'point[0]' : 'answer[0]'] = get_string('errortotal', 'qtype_keymark', self::MAX_TOTAL);
        }
        if (!$answers || count($answers) > self::MAX_ANSWERS) {
            $errors['answer[0]'] = get_string('erroranswers', 'qtype_keymark', self::MAX_ANSWERS);
        }
        if (count($points) > self::MAX_POINTS) {
            $errors['point[0]'] = get_string('errorpoints', 'qtype_keymark', self::MAX_POINTS);
        }
        $sizes = array_count_values(array_column($points, 'group'));
        if ($fields['needed'] < 0 || $fields['needed'] > count($points) - array_sum($sizes)) {
            $errors['needed'] = get_string('errorneeded', 'qtype_keymark');
        }
        foreach (self::groups($fields) as ['id' => $id, 'needed' => $needed]) {
            if (!in_array($id, array_map('strval', range(1, self::MAX_POINTS)), true)) {
                $errors['point[0]'] = get_string('errorgroup', 'qtype_keymark', self::MAX_POINTS);
            } else if ($needed < 1 || $needed > $sizes[$id]) {
                $errors["groupneeded[$id]"] = get_string('errorneeded', 'qtype_keymark');
            }
        }
        return $errors;
    }

    /**
     * Gives the API's `question` with no key points.
     *
     * @param string $text The question, as plain text.
     * @param string[] $answers The model answers.
     * @param string|null $language Its code. With none, Keymark works it out from the text.
     * @return array
     */
    public static function bare(string $text, array $answers, ?string $language): array {
        return [
            'question' => core_text::substr($text, 0, self::MAX_CHARS),
            'references' => array_map(fn($answer) => ['text' => $answer], $answers),
        ] + ($language ? ['language' => $language] : []);
    }

    /**
     * Gives the API's `question` for marking.
     *
     * @param \qtype_keymark_question $question
     * @return array
     */
    public static function for_api(\qtype_keymark_question $question): array {
        $rest = ['group' => $question->needed ? self::REST : null];
        $groups = json_decode($question->pointgroups ?? '[]', true);
        return self::bare($question->get_question_summary(), $question->modelanswers, $question->language) + [
            'key_points' => array_map(
                fn($point) => ['hint' => $point['hint'] ?: null] + $point + $rest,
                json_decode($question->keypoints, true),
            ),
            'groups' => $question->needed ? [['id' => self::REST, 'needed' => $question->needed], ...$groups] : $groups,
            'ordered' => $question->inorder,
            'all_or_nothing' => $question->allornothing,
            'derived' => json_decode($question->reading ?? '[]', true),
        ];
    }
}
