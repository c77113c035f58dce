name: php
summary: PHP with Composer
detect:
  - file: composer.json
image:
  builtin: php
