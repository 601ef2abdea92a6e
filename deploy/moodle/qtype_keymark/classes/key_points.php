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
 * Key points: stored as the API takes them, and edited as form fields with one row for each.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class key_points {
    /** @var string[] Rules that are lists, typed one item to a line: the API's name, by form field. */
    public const LISTS = [
        'pointwordings' => 'wordings',
        'pointrejected' => 'rejected',
        'pointexact' => 'exact',
        'pointkeyterms' => 'key_terms',
    ];

    /** @var string[] Rules that are on or off: the API's name, by form field. */
    public const SWITCHES = ['pointunitsrequired' => 'units_required', 'pointallornothing' => 'all_or_nothing'];

    /** @var int The API's limit on the items of one list. */
    public const MAX_LISTED = 10;

    /** @var int The API's limit on the characters of an exact term or a key term. */
    public const MAX_TERM = 100;

    /**
     * Reads the rows that have a key point. Rules that are not set are left out.
     *
     * @param array $fields The form's data.
     * @return array[] By row. A number that cannot be read is false.
     */
    public static function from_form(array $fields): array {
        $points = [];
        foreach ($fields['point'] ?? [] as $row => $text) {
            if (rubric::trim($text) === '') {
                continue;
            }
            $typed = fn(string $name) => rubric::trim((string) ($fields[$name][$row] ?? ''));
            $rules = [
                'group' => $typed('pointgroup') ?: null,
                'tolerance' => unformat_float($typed('pointtolerance'), true),
            ];
            foreach (self::LISTS as $name => $rule) {
                $rules[$rule] = rubric::not_blank(explode("\n", $typed($name))) ?: null;
            }
            foreach (self::SWITCHES as $name => $rule) {
                $rules[$rule] = filter_var($typed($name), FILTER_VALIDATE_BOOL) ?: null;
            }
            $weight = unformat_float($typed('pointweight'), true) ?? 1.0;
            $points[$row] = ['text' => $typed('point'), 'weight' => $weight, 'hint' => $typed('pointhint')]
                + array_filter($rules, fn($value) => $value !== null);
        }
        return $points;
    }

    /**
     * Gives one row of the form.
     *
     * @param array $point As stored, or as the API gave it.
     * @return string[] By form field.
     */
    public static function to_form(array $point): array {
        $row = [
            'point' => $point['text'] ?? '',
            'pointweight' => format_float($point['weight'] ?? 1, -1),
            'pointhint' => $point['hint'] ?? '',
            'pointgroup' => $point['group'] ?? '',
            'pointtolerance' => format_float($point['tolerance'] ?? null, -1),
        ];
        foreach (self::LISTS as $name => $rule) {
            $row[$name] = implode("\n", $point[$rule] ?? []);
        }
        foreach (self::SWITCHES as $name => $rule) {
            $row[$name] = empty($point[$rule]) ? '' : '1';
        }
        return $row;
    }

    /**
     * Finds what the API would refuse in one key point.
     *
     * @param array $point From from_form.
     * @return string[] Messages, by form field.
     */
    public static function errors(array $point): array {
        $errors = [];
        if (core_text::strlen($point['text']) > rubric::MAX_CHARS) {
            $errors['point'] = get_string('maximumchars', '', rubric::MAX_CHARS);
        }
        if (!($point['weight'] > 0) || is_infinite($point['weight'])) {
            $errors['pointweight'] = get_string('errorweight', 'qtype_keymark');
        }
        $tolerance = $point['tolerance'] ?? 0.0;
        if ($tolerance === false || $tolerance < 0 || is_infinite($tolerance)) {
            $errors['pointtolerance'] = get_string('errortolerance', 'qtype_keymark');
        }
        foreach (self::LISTS as $name => $rule) {
            $lengths = array_map([core_text::class, 'strlen'], $point[$rule] ?? []);
            $limits = ['lines' => self::MAX_LISTED, 'chars' => self::is_terms($rule) ? self::MAX_TERM : rubric::MAX_CHARS];
            if (count($lengths) > $limits['lines'] || max([0, ...$lengths]) > $limits['chars']) {
                $errors[$name] = get_string('errorlist', 'qtype_keymark', $limits);
            }
        }
        foreach ($point['key_terms'] ?? [] as $term) {
            if (!str_contains(core_text::strtolower($point['text']), core_text::strtolower($term))) {
                $errors['pointkeyterms'] = get_string('errorkeyterm', 'qtype_keymark', s($term));
            }
        }
        return $errors;
    }

    /**
     * Gives all that an answer is compared with for one key point.
     *
     * @param array $point From from_form.
     * @return string
     */
    public static function statements(array $point): string {
        return implode([$point['text'], ...$point['wordings'] ?? [], ...$point['rejected'] ?? []]);
    }

    /**
     * Whether a list holds terms, and not statements.
     *
     * @param string $rule The API's name for it.
     * @return bool
     */
    private static function is_terms(string $rule): bool {
        return in_array($rule, ['exact', 'key_terms']);
    }
}
