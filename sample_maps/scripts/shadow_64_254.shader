textures/shadows/dark_64_254
{
	qer_trans 0.3
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_cloneShader textures/shadows/light_64_254
	sort 12
	{
		map textures/shadows/dark_64_254.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}

textures/shadows/light_64_254
{
	qer_trans 0.3
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_invert
	sort 13
	{
		map textures/shadows/light_64_254.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}
