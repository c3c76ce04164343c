textures/shadows/dark_107_152
{
	qer_trans 0.3
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_notjunc
	q3map_cloneShader textures/shadows/light_107_152
	sort 12
	{
		map textures/shadows/dark_107_152.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}

textures/shadows/light_107_152
{
	qer_trans 0.3
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_notjunc
	q3map_invert
	sort 13
	{
		map textures/shadows/light_107_152.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}
