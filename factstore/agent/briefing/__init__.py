"""Chooses the remembered text that goes into a prompt, a hook's briefing or an instruction file."""
