textures/shadows/dark_85_191
{
	qer_trans 0.3
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_notjunc
	q3map_cloneShader textures/shadows/light_85_191
	sort 12
	{
		map textures/shadows/dark_85_191.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}

textures/shadows/light_85_191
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
		map textures/shadows/light_85_191.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}
