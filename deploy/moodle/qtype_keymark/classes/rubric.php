<?php
// Part of Keymark. Like Moodle, this plugin is licensed under the GNU GPL, version 3 or later.

namespace qtype_keymark;

/** Model answers and key points, as the editing form and Moodle XML give them. */
class rubric {
    // The API's limits.
    public const MAX_CHARS = 5000;
    public const MAX_ANSWERS = 20;
    public const MAX_POINTS = 30;
    public const MAX_TOTAL = 10000;

    /** @return string[] Those that are not blank. */
    public static function model_answers(array $fields): array {
        return array_values(array_filter(array_map('trim', $fields['answer'] ?? []), 'strlen'));
    }

    /** @return array[] Those that are not blank, by their row in the form. */
    public static function key_points(array $fields): array {
        $points = [];
        foreach ($fields['point'] ?? [] as $row => $text) {
            if (trim($text) !== '') {
                $weight = unformat_float((string) ($fields['pointweight'][$row] ?? ''), true) ?? 1.0;
                $points[$row] = ['text' => trim($text), 'weight' => $weight, 'hint' => trim($fields['pointhint'][$row] ?? '')];
            }
        }
        return $points;
    }

    /** @return string[] Messages, by form element. */
    public static function errors(array $fields): array {
        $answers = self::model_answers($fields);
        $points = self::key_points($fields);
        $errors = [];
        foreach (['answer', 'point'] as $name) {
            foreach ($fields[$name] ?? [] as $row => $text) {
                if (\core_text::strlen($text) > self::MAX_CHARS) {
                    $errors["{$name}[$row]"] = get_string('maximumchars', '', self::MAX_CHARS);
                }
            }
        }
        foreach ($points as $row => $point) {
            if (!($point['weight'] > 0) || is_infinite($point['weight'])) {
                $errors["pointweight[$row]"] = get_string('errorweight', 'qtype_keymark');
            }
        }
        if (\core_text::strlen(implode(array_column($points, 'text') ?: $answers)) > self::MAX_TOTAL) {
            $errors[$points ? 'point[0]' : 'answer[0]'] = get_string('errortotal', 'qtype_keymark', self::MAX_TOTAL);
        }
        if (!$answers || count($answers) > self::MAX_ANSWERS) {
            $errors['answer[0]'] = get_string('erroranswers', 'qtype_keymark', self::MAX_ANSWERS);
        }
        if (count($points) > self::MAX_POINTS) {
            $errors['point[0]'] = get_string('errorpoints', 'qtype_keymark', self::MAX_POINTS);
        }
        if ($fields['needed'] < 0 || $fields['needed'] > count($points)) {
            $errors['needed'] = get_string('errorneeded', 'qtype_keymark');
        }
        return $errors;
    }

    /** The API's `question`. With `$needed`, any that many of the key points earn full marks. */
    public static function for_api(string $text, array $answers, array $points = [], int $needed = 0): array {
        $group = $needed ? 'any' : null;
        return [
            'question' => \core_text::substr($text, 0, self::MAX_CHARS),
            'references' => array_map(fn($answer) => ['text' => $answer], $answers),
            'key_points' => array_map(fn($point) => ['hint' => $point['hint'] ?: null, 'group' => $group] + $point, $points),
            'groups' => $needed ? [['id' => $group, 'needed' => $needed]] : [],
        ];
    }
}
