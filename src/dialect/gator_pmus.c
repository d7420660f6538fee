/* gator's pmus.xml, which ties counter sets to the PMUs in sysfs. */
#include "catalog/pmu_layout.h"
#include "dialect/gator.h"

static void read_pmu(struct description *file, const struct element *element)
{
	struct diagnostics_mark mark = diagnostics_mark(file->diagnostics);
	struct gator_pmu pmu = { element_attribute(element, "pmnc_name"),
				 element_attribute(element, "counter_set") };
	uint32_t cpuid = element_unsigned(file, element, "cpuid", 0);

	for (const struct attribute *each = element->attributes; each->key; each++)
		description_knows(file, element->line, "attribute", each->key,
				  "id pmnc_name counter_set cpuid core_name pmnc_counters dt_name "
				  "profile spe spe_version has_cycles_counter iidr");
	if (!pmu.id && !(pmu.id = element_require(file, element, "id")))
		goto confine;
	pmu.slot_count = MIN(element_unsigned(file, element, "pmnc_counters", 0), BLOCK_MAX_SLOTS);
	if (!pmu.counter_set && element_is(element, "uncore_pmu"))
		pmu.counter_set = element_attribute(element, "core_name");
	if (!pmu.counter_set)
		pmu.counter_set = pmu.id;
	if (cpuid)
		arrput(pmu.cpuids, cpuid);
	element_each(child, element)
		if (description_knows(file, child->line, "element", child->name, "cpuid"))
			arrput(pmu.cpuids, element_unsigned(file, child, "id", 0));
	arrput(catalog_pmus(file->catalog)->gator_pmus, pmu);
confine:
	diagnostics_confine(file->diagnostics, mark, catalog_arena(file->catalog));
}

void gator_pmus_load(struct description *file, const struct element *pmus)
{
	element_each(element, pmus)
		if (description_knows(file, element->line, "element", element->name,
				      "pmu uncore_pmu smmuv3"))
			read_pmu(file, element);
}
