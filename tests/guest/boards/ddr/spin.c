/* Keeps a CPU busy. No-ops take as much virtual time as other instructions, and less of the host's.
 */
int main(void)
{
	for (;;)
		__asm__ volatile(".rept 250; nop; .endr");
}
