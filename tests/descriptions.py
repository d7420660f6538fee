"""What the tests of list, plan, check and gen share: small descriptions of our own, and readers."""

import csv
import json
import re

from harness import run, shared

PROVIDER = {
    "Type": "EventProvider", "Version": "1", "EventProviderName": "app", "StructPrefix": "app_",
    "MacroPrefix": "APP_", "EventTypes": [
        {"Name": name, "Comment": "A step", "Fields": [
            {"Name": "lane", "Type": "uint8_t", "Format": "%u"},
            {"Name": "job", "Type": "uint64_t", "Format": "%llx"}]}
        for name in ("work_begin", "work_end")],
}
PERF = [
    {"EventName": "beats", "EventCode": "0x2a", "Unit": "imx8_ddr", "Compat": "acme|other"},
    {"MetricName": "traffic", "MetricExpr": "beats * 16", "ScaleUnit": "9.765625e-4KB",
     "Unit": "imx8_ddr", "Compat": "acme|other", "BriefDescription": "All input and output"},
]
GATOR = """<counter_set name="Acme_cnt" count="2"/>
<category name="Acme" counter_set="Acme_cnt" per_cpu="yes">
  <option_set name="Port">
    <option event_delta="0x00" name="P0" description="first port"/>
    <option event_delta="0x20" name="P1" description="second port"/>
  </option_set>
  <event counter="Acme_ccnt" event="0xff" title="Clock" name="Cycles" units="MHz"/>
  <event event="0x01" option_set="Port" title="Bus" name="Reads" description="Reads &amp; such"/>
  <event event="0x02" title="Bus" name="Bytes" units="B" multiplier="16"/>
</category>
"""
TTRACE = """#define PVRSRV_TRACE_GROUP_KICK 0
/* #define KICK_TOKEN_HIDDEN 9 */
#define PVRSRV_TRACE_GROUP_BLIT 7
#define PVRSRV_TRACE_CLASS_NONE 255
#define KICK_TOKEN_3D_SYNC 4 // the same number in two groups
#define BLIT_TOKEN_GO (4)
"""
ADRENO = {"chip": "A7XX", "groups": [
    {"name": "CP", "num": 3, "reserved": [0], "select": "CP_SEL", "counter": "CP_VALUE",
     "countable_type": "cp_events"}]}
REGISTERS = """<?xml version="1.0"?>
<database>
<enum name="cp_events"><value name="A7XX_IDLE" value="0"/><value name="BUSY" value="5"/></enum>
<domain name="A6XX">
  <array name="CP_SEL" offset="0x10" stride="1" length="8" variants="A6XX-A7XX"/>
  <array name="CP_SEL" offset="0x90" stride="1" length="8" variants="A8XX-"/>
  <array name="CP_VALUE" offset="0x40" stride="2" length="8"/>
</domain>
</database>
"""
BOARD = {"socscope_board": 1, "items": [
    {"source": "perf", "unit": "kHz", "items": [
        {"name": "acme.clock", "pmu": "acme", "terms": "event=1"},
        {"name": "acme.twice", "formula": "acme.clock * 2"}]}]}
SAMPLES = {"provider.json": PROVIDER, "perf.json": PERF, "events.xml": GATOR, "tokens.h": TTRACE,
           "a7xx_perfcntrs.json": ADRENO, "board.json": BOARD}


def table(path):
    return list(csv.DictReader(shared(path).read_text().splitlines(), delimiter="\t"))


def listed(*arguments):
    return json.loads(run("list", "-f", "json", *arguments).stdout)


def planned(*arguments):
    return json.loads(run("plan", "-f", "json", *arguments).stdout)


def counters(plan):
    return [counter for each in plan["passes"] for counter in each["counters"]]


def findings(path, status=(0, 1)):
    """Each as (file, line, severity, text)."""
    lines = run("check", path, status=status).stdout.splitlines()
    parts = [re.fullmatch(r"(.*?):(\d+): (warning|error): (.*)", line).groups() for line in lines]
    return [(file, int(line), severity, text) for file, line, severity, text in parts]


# A made-up GPU, in the form of Arm's libGPUCounters database.
MALI_COUNTERS = """<?xml version="1.0" ?>
<CounterInfoList>
  <CounterInfo>
    <MachineName>MaliCycles</MachineName>
    <Units>cycles</Units>
    <SourceName>CYCLES</SourceName>
    <SupportedGPUs><GPU>Mali G9</GPU></SupportedGPUs>
  </CounterInfo>
  <CounterInfo>
    <MachineName>MaliWork</MachineName>
    <SourceName>OLD_WORK</SourceName>
    <SourceAlias>WORK</SourceAlias>
    <SupportedGPUs><GPU>Mali G9</GPU></SupportedGPUs>
  </CounterInfo>
  <CounterInfo>
    <MachineName>MaliMost</MachineName>
    <Units>percent</Units>
    <SupportedGPUs><GPU>Mali G9</GPU></SupportedGPUs>
    <Equation>
      max(1, 2, MaliWork / MALI_CONFIG_SHADER_CORE_COUNT)
      / MaliCycles * 100
    </Equation>
    <ShortDescription>
      The most
      of &lt;three&gt;.
    </ShortDescription>
  </CounterInfo>
</CounterInfoList>
"""
MALI_LAYOUT = """<HardwareLayout gpu="Mali G9">
  <CounterBlock type="Shader Core" bank="0" size="128">
    <Counter name="CYCLES" index="4"/>
    <Counter name="WORK" index="70" shift="2"/>
  </CounterBlock>
</HardwareLayout>
"""
MALI_PRODUCTS = """<ProductInfoList><ProductInfo>
  <Id>0xf007</Id>
  <Name>Mali G9-Pro</Name>
  <DatabaseKey>Mali G9</DatabaseKey>
</ProductInfo></ProductInfoList>
"""
