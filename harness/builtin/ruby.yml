name: ruby
summary: Ruby with Bundler
detect:
  - file: Gemfile
  - file: gems.rb
image:
  builtin: ruby
