name: gradle
summary: Java and Kotlin with Gradle, and its wrapper
detect:
  - file: build.gradle
  - file: build.gradle.kts
  - file: settings.gradle
  - file: settings.gradle.kts
image:
  builtin: gradle
