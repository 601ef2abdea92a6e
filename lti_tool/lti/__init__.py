"""The LTI 1.3 protocol: keys, launches, deep linking, registration, services, and each LMS's quirks."""
