// A library whose time goes to a function that it does not export. -DHOT=name names that.
static volatile unsigned sink;

extern "C" void before(void)
{
	sink++;
}

namespace codec {
template <typename Pixel> __attribute__((noinline)) static void HOT(Pixel step)
{
	for (int i = 0; i < 300000; i++)
		sink = sink * 3 + step;
}
}

extern "C" void plugin_run(void)
{
	codec::HOT<char>(sink);
	sink++;
}
