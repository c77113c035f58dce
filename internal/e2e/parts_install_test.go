//go:build installs

package e2e

import (
	"maps"
	"testing"
)

func (s twoSided) with(files twoSided) twoSided {
	all := maps.Clone(s)
	maps.Copy(all, files)
	return all
}

var goShop = twoSided{
	"go.mod": "module shop\n\ngo 1.22\n",
	"shop.go": `package shop

func Total(price, count int) int { return priceNEW‹ * count› }

func Fee(price int) int { return OLD‹price - 1›NEW‹-1 + price› }

func Refund(paid int) int {
NEW‹	if paid > 99 {
		return paid * 100
	}
›	return paid + 1
}
NEW‹
func Tax(price int) int { return price * 3 }
›`,
	"shop_test.go": `package shop

import "testing"

func TestFee(t *testing.T) { if Fee(5) != 4 { t.Error("wrong") } }
func TestRefund(t *testing.T) { if Refund(5) != 6 { t.Error("wrong") } }
NEW‹func TestTotal(t *testing.T) { if Total(2, 3) != 6 { t.Error("wrong") } }
func TestTax(t *testing.T) { if Tax(2) != 6 { t.Error("wrong") } }
›`,
}

const rubyShop = `module Shop
  def self.total(price, count) = priceNEW‹ * count›

  def self.fee(price)
    OLD‹price - 1›NEW‹-1 + price›
  end

  def self.refund(paid)
NEW‹    if paid > 99
      return paid * 100
    end
›    paid + 1
  end
NEW‹
  def self.tax(price)
    price * 3
  end
›end
`

var (
	djangoProject = twoSided{
		"requirements.txt": "django>=4.2,<5.3\n",
		"manage.py": "from django.conf import settings\nfrom django.core import management\n" +
			"settings.configure()\nmanagement.execute_from_command_line()\n",
	}
	rspecShop = twoSided{"lib/shop.rb": rubyShop, "spec/shop_spec.rb": `require "shop"
RSpec.describe Shop do
  it("has a fee") { expect(Shop.fee(5)).to eq(4) }
  it("refunds") { expect(Shop.refund(5)).to eq(6) }
NEW‹  it("adds up the total") { expect(Shop.total(2, 3)).to eq(6) }
  it("knows what's tax") { expect(Shop.tax(2)).to eq(6) }
›end
`}
	minitestShop = twoSided{
		"lib/shop.rb": rubyShop, "Rakefile": "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n",
		"test/shop_test.rb": `require "minitest/autorun"
require "shop"
class ShopTest < Minitest::Test
  def test_fee = assert_equal(4, Shop.fee(5))
  def test_refund = assert_equal(6, Shop.refund(5))
NEW‹  def test_total = assert_equal(6, Shop.total(2, 3))
  def test_tax = assert_equal(6, Shop.tax(2))
›end
`}
	phpShop = twoSided{"src/shop.php": `<?php
function total($price, $count) { return $priceNEW‹ * $count›; }
function fee($price) { return OLD‹$price - 1›NEW‹-1 + $price›; }
function refund($paid) {
NEW‹    if ($paid > 99) {
        return $paid * 100;
    }
›    return $paid + 1;
}
NEW‹function tax($price) { return $price * 3; }
›`, "tests/ShopTest.php": `<?php
require_once __DIR__ . '/../src/shop.php';
class ShopTest extends PHPUnit\Framework\TestCase {
    function testFee() { $this->assertSame(4, fee(5)); }
    function testRefund() { $this->assertSame(6, refund(5)); }
NEW‹    function testTotal() { $this->assertSame(6, total(2, 3)); }
    function testTax() { $this->assertSame(6, tax(2)); }
›}
`}
	rustShop = twoSided{"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": `#![deny(warnings)]
pub fn total(price: i32, _count: i32) -> i32 { priceNEW‹ * _count› }
pub fn fee(price: i32) -> i32 { OLD‹price - 1›NEW‹-1 + price› }
pub fn refund(paid: i32) -> i32 {
NEW‹    if paid > 99 {
        return paid * 100;
    }
›    paid + 1
}
NEW‹pub fn tax(price: i32) -> i32 { price * 3 }
›#[cfg(test)]
mod tests {
    #[test] fn fee() { assert_eq!(super::fee(5), 4); }
    #[test] fn refund() { assert_eq!(super::refund(5), 6); }
NEW‹    #[test] fn total() { assert_eq!(super::total(2, 3), 6); }
    #[test] fn tax() { assert_eq!(super::tax(2), 6); }
›}
`}
	javaShop = twoSided{"src/main/java/shop/Shop.java": `package shop;
class Shop {
    static int total(int price, int count) { return priceNEW‹ * count›; }
    static int fee(int price) { return OLD‹price - 1›NEW‹-1 + price›; }
    static int refund(int paid) {
NEW‹        if (paid > 99)
            return paid * 100;
›        return paid + 1;
    }
NEW‹    static int tax(int price) { return price * 3; }
›}
`, "src/test/java/shop/ShopTest.java": `package shop;
import static org.junit.jupiter.api.Assertions.assertEquals;
import org.junit.jupiter.api.Test;
class ShopTest {
    @Test void fee() { assertEquals(4, Shop.fee(5)); }
    @Test void refund() { assertEquals(6, Shop.refund(5)); }
NEW‹    @Test void total() { assertEquals(6, Shop.total(2, 3)); }
    @Test void tax() { assertEquals(6, Shop.tax(2)); }
›}
`}
	shopPOM = twoSided{"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
<dependencies><dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version>
<scope>test</scope></dependency></dependencies>
<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin></plugins></build></project>`}
	shopGradle = twoSided{"settings.gradle": "rootProject.name = 'shop'\n", "build.gradle": `plugins { id 'java' }
repositories { mavenCentral() }
dependencies { testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'; testRuntimeOnly 'org.junit.platform:junit-platform-launcher' }
test { useJUnitPlatform() }
`}
)

func TestPartsUnderEachInstalledRunner(t *testing.T) {
	scripted := func(name, version string) twoSided {
		return scriptShop.with(twoSided{"package.json": `{"scripts": {"test": "` + name + `"}, "devDependencies": {` + version + `}}`})
	}
	for name, c := range map[string]struct {
		program, command string
		shop             twoSided
		mutants          bool
	}{
		"go":       {"go", "go test ./...", goShop, true},
		"cargo":    {"cargo", "cargo test --lib", rustShop, true},
		"pytest":   {"python3", "python3 -m pytest --tb=no", shopInPython.with(twoSided{"requirements.txt": "pytest\n"}), false},
		"django":   {"python3", "python3 manage.py test", shopInPython.with(djangoProject), false},
		"rspec":    {"rspec", "rspec", rspecShop, false},
		"minitest": {"rake", "rake test", minitestShop, false},
		"phpunit":  {"phpunit", "phpunit --do-not-cache-result --log-junit junit.xml tests", phpShop, false},
		"php text": {"phpunit", "phpunit --do-not-cache-result tests", phpShop, false},
		"jest":     {"npm", "npm test", scripted("jest", `"jest": "29"`), false},
		"vitest":   {"npm", "npm test", scripted("vitest run --globals", `"vitest": "3"`), false},
		"mocha":    {"npm", "npm test", scripted("mocha shop.test.js", `"mocha": "10"`), false},
		"maven":    {"mvn", "mvn -q test", javaShop.with(shopPOM), false},
		"gradle":   {"java", "gradle test", javaShop.with(shopGradle), false},
	} {
		t.Run(name, func(t *testing.T) {
			needProgram(t, c.program)
			t.Parallel()
			if c.mutants {
				checkMutants(t, c.shop.check(t, profile(c.command)+someMutants))
			} else {
				c.shop.check(t, profile(c.command))
			}
		})
	}
}
