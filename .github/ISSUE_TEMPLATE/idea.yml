name: Idea
description: Something repobs should show or do
body:
  - type: markdown
    attributes:
      value: repobs only watches. It will not change repositories or steer agents.
  - type: textarea
    id: need
    attributes:
      label: What you are trying to find out, and how you do it today
    validations:
      required: true
