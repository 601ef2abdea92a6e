"""`keymark demo`, and the small LMS that it and the tests launch Keymark from.

The LMS reaches the tool only as Moodle or Canvas would: by signed LTI 1.3 messages over HTTP.
"""
