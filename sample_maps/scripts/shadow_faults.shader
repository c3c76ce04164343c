// Shadow volumes that are each wrong in one way.

textures/sample/unturned
{
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_cloneShader textures/sample/unturned_clone
	sort 12
	{
		map textures/shadows/dark_64_254.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}

// It should have `q3map_invert`.
textures/sample/unturned_clone
{
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	sort 13
	{
		map textures/shadows/light_64_254.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}

textures/sample/unequal
{
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_cloneShader textures/sample/unequal_clone
	sort 12
	{
		map textures/shadows/dark_64_254.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}

// It is too dim to undo 64.
textures/sample/unequal_clone
{
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_invert
	sort 13
	{
		map textures/shadows/light_64_254.tga
		rgbGen const ( 0.882 0.882 0.882 )
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}

// No one texel undoes all of these.
textures/sample/gradient
{
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_cloneShader textures/shadows/light_64_254
	sort 12
	{
		map textures/sample/gradient.png
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}

textures/sample/backward
{
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_cloneShader textures/sample/backward_clone
	sort 12
	{
		map textures/shadows/dark_64_254.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}

// It should be sorted after the dark pass.
textures/sample/backward_clone
{
	surfaceparm nonsolid
	surfaceparm nolightmap
	surfaceparm trans
	surfaceparm nomarks
	surfaceparm nodlight
	q3map_invert
	sort 11
	{
		map textures/shadows/light_64_254.tga
		blendFunc GL_DST_COLOR GL_SRC_COLOR
	}
}
