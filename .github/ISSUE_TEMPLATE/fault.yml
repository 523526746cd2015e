name: Fault
description: repobs shows something wrong, or fails
body:
  - type: markdown
    attributes:
      value: Do not attach agent transcripts. For a security fault, follow SECURITY.md instead.
  - type: textarea
    id: seen
    attributes:
      label: What you did, what you saw, and what you expected
    validations:
      required: true
  - type: input
    id: versions
    attributes:
      label: Versions of repobs, the operating system, and the agent or Git
    validations:
      required: true
  - type: textarea
    id: doctor
    attributes:
      label: Output of repobs doctor
      description: It holds folder paths but no transcript text. Remove what is private.
      render: text
