<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="6" skipped="1" tests="10" time="0.313" timestamp="2027-01-04T02:38:46.233209+00:00"><testcase classname="test_a" name="test_good" time="0.000" /><testcase classname="test_a" name="test_asserts" time="0.001"><failure message="assert 1 == 2">&gt;   def test_asserts(): assert 1 == 2
                        ^^^^^^^^^^^^^
E   assert 1 == 2

test_a.py:3: AssertionError</failure></testcase><testcase classname="test_a" name="test_crashes" time="0.000"><failure message="AttributeError: 'NoneType' object has no attribute 'x'">&gt;   def test_crashes(): None.x
                        ^^^^^^
E   AttributeError: 'NoneType' object has no attribute 'x'

test_a.py:4: AttributeError</failure></testcase><testcase classname="test_a" name="test_later" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/workspace/py/test_a.py:5: unconditional skip</skipped></testcase><testcase classname="test_a" name="test_cases[a - b]" time="0.001"><failure message="AssertionError: a long message a long message a long message a long message a long message a long message a long message a long message a long message a long message &#10;assert 'a - b' == 'c]'&#10;  &#10;  - c]&#10;  + a - b">v = 'a - b'

    @pytest.mark.parametrize("v", ["a - b", "c]"])
&gt;   def test_cases(v): assert v == "c]", "a long message " * 10
                       ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
E   AssertionError: a long message a long message a long message a long message a long message a long message a long message a long message a long message a long message 
E   assert 'a - b' == 'c]'
E     
E     - c]
E     + a - b

test_a.py:8: AssertionError</failure></testcase><testcase classname="test_a" name="test_cases[c]]" time="0.016" /><testcase classname="test_a" name="test_raises" time="0.005"><failure message="Failed: DID NOT RAISE ValueError">def test_raises():
&gt;       with pytest.raises(ValueError): pass
E       Failed: DID NOT RAISE ValueError

test_a.py:10: Failed</failure></testcase><testcase classname="test_a.TestOld" name="test_asserts" time="0.001"><failure message="AssertionError: 1 != 2">self = &lt;test_a.TestOld testMethod=test_asserts&gt;

&gt;   def test_asserts(self): self.assertEqual(1, 2)
                            ^^^^^^^^^^^^^^^^^^^^^^
E   AssertionError: 1 != 2

test_a.py:12: AssertionError</failure></testcase><testcase classname="test_a.TestOld" name="test_crashes" time="0.000"><failure message="ZeroDivisionError: division by zero">self = &lt;test_a.TestOld testMethod=test_crashes&gt;

&gt;   def test_crashes(self): 1 / 0
                            ^^^^^
E   ZeroDivisionError: division by zero

test_a.py:13: ZeroDivisionError</failure></testcase><testcase classname="test_a.TestOld" name="test_good" time="0.001" /></testsuite></testsuites>