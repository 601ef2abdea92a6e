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

use qformat_xml;

/**
 * The elements that a Keymark question adds to Moodle XML.
 *
 * @package    qtype_keymark
 * @copyright  2027 The Keymark contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class xml {
    /** @var string[] A question's whole numbers, each named as its column. */
    private const OPTIONS = ['needed', 'holdunsure', 'inorder', 'allornothing'];

    /** @var string[] A key point's attributes: the API's name, by attribute. Its form field is "point" and the attribute. */
    private const ATTRIBUTES = [
        'weight' => 'weight',
        'group' => 'group',
        'tolerance' => 'tolerance',
        'unitsrequired' => 'units_required',
        'allornothing' => 'all_or_nothing',
    ];

    /** @var string[] The element for each item of a key point's lists, by form field. */
    private const ITEMS = [
        'pointwordings' => 'wording',
        'pointrejected' => 'rejected',
        'pointexact' => 'exact',
        'pointkeyterms' => 'keyterm',
    ];

    /**
     * Writes a question's options.
     *
     * @param \stdClass $options As loaded from the database.
     * @param qformat_xml $format
     * @return string
     */
    public static function write(\stdClass $options, qformat_xml $format): string {
        $xml = $options->language ? "    <language>{$options->language}</language>\n" : '';
        foreach (self::OPTIONS as $name) {
            $xml .= "    <$name>{$options->$name}</$name>\n";
        }
        foreach (json_decode($options->pointgroups ?? '[]') as $group) {
            $xml .= "    <group id=\"{$group->id}\" needed=\"{$group->needed}\"/>\n";
        }
        foreach (json_decode($options->keypoints, true) as $point) {
            $xml .= '    <keypoint';
            foreach (self::ATTRIBUTES as $name => $rule) {
                $xml .= isset($point[$rule]) ? " $name=\"{$point[$rule]}\"" : '';
            }
            $xml .= ">\n" . $format->writetext($point['text'], 3) . "      <hint>{$format->xml_escape($point['hint'])}</hint>\n";
            foreach (self::ITEMS as $field => $name) {
                foreach ($point[key_points::LISTS[$field]] ?? [] as $item) {
                    $xml .= "      <$name>{$format->xml_escape($item)}</$name>\n";
                }
            }
            $xml .= "    </keypoint>\n";
        }
        return $xml . $format->write_answers($options->answers);
    }

    /**
     * Reads a question's options.
     *
     * @param array $data The parsed `question` element.
     * @param qformat_xml $format
     * @return array The same fields as the editing form gives.
     */
    public static function read(array $data, qformat_xml $format): array {
        $text = fn(array $element, array $path) => $format->getpath($element, $path, '', true);
        $fields = ['language' => $text($data, ['#', 'language', 0, '#'])];
        foreach (self::OPTIONS as $name) {
            $value = (int) $text($data, ['#', $name, 0, '#']);
            $fields[$name] = $name === 'needed' ? $value : (int) (bool) $value;
        }
        foreach ($data['#']['answer'] ?? [] as $answer) {
            $fields['answer'][] = $text($answer, ['#', 'text', 0, '#']);
        }
        foreach ($data['#']['group'] ?? [] as $group) {
            $fields['groupneeded'][$text($group, ['@', 'id'])] = $text($group, ['@', 'needed']);
        }
        foreach ($data['#']['keypoint'] ?? [] as $point) {
            $fields['point'][] = $text($point, ['#', 'text', 0, '#']);
            $fields['pointhint'][] = $text($point, ['#', 'hint', 0, '#']);
            foreach (array_keys(self::ATTRIBUTES) as $name) {
                $fields["point$name"][] = $text($point, ['@', $name]);
            }
            foreach (self::ITEMS as $field => $name) {
                $items = array_map(fn($item) => $text($item, ['#']), $point['#'][$name] ?? []);
                $fields[$field][] = implode("\n", preg_replace('/\s*\n\s*/', ' ', $items));
            }
        }
        return $fields;
    }
}
